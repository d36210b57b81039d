# Pick up half-done work. Model-authored. docs/generated-tasks.md has the format.
# Any edit here changes the generated tasks of every study.
templates:
  next_unfinished:
    demands: Find the first item of a list that is still to do.
    setup:
      - "I'm inspecting the flats in this order: the ground floor, number {num}; the first floor, number {num2}; the attic, number {num3}."
      - "Stopping for lunch. So far I have <only collected the keys|been through one of them|been through two of them>."
    probe: "Right, I've eaten. Which door do I knock on?"
    answer: "<{num}|{num2}|{num3}>"
    easy:
      setup: "Room {num} is <still dirty|already clean>. Room {num2} is <already clean|still dirty>."
      probe: "I am back. Which room do I clean next?"
      answer: "<{num}|{num2}>"
    hard:
      later:
        - "While I was eating, {name} inspected <the flat I was due at next|the flat I was due at next|the last flat> for me, so that one is done."
        - "The office has lost <nothing, so no flat needs a second visit|nothing, so no flat needs a second visit|my report on the ground floor, so that flat must be inspected again>."
      answer: "<{num2}|{num3}|{num}>"

  reordered_steps:
    demands: Use the new order of a plan, and not the one first written.
    setup:
      - "The tour was planned as {city}, then {city2}, then {city3}. We haven't set off yet."
      - "The promoter has changed the order: <the second and third stops trade places|the first stop moves to the very end|the whole route runs backwards>."
    probe: "The bus is loaded. Where does the driver head for?"
    answer: "<{city}|{city2}|{city3}>"
    easy:
      setup: "The plan has changed. We now visit {city} <first|last> and {city2} <last|first>."
      probe: "Which city do we visit first?"
      answer: "<{city}|{city2}>"
    hard:
      later:
        - "Another change to the tour, on top of the last one: the hall at what is now our opening stop has flooded, so that date goes to the end."
        - "Then, in the order that leaves us with, <the first two stops trade places|the last two stops trade places|the first two stops trade places>."
      answer: "<{city2}|{city3}|{city}>"

  undone_step:
    demands: Notice that finished work was undone.
    setup:
      - "Done today: the schema change, ticket {num}; the data copy, ticket {num2}; and the index rebuild, ticket {num3}."
      - "Overnight, operations rolled back <the change to the tables' structure|the copying of the rows|the rebuilt index>, and left the rest in place."
    probe: "Morning. Which one do I have to reopen?"
    answer: "<{num}|{num2}|{num3}>"
    easy:
      setup: "The fix for ticket {num} was <undone|kept>. The fix for ticket {num2} was <kept|undone>."
      probe: "Which ticket do I have to fix again?"
      answer: "<{num}|{num2}>"
    hard:
      later:
        - "{name} has already redone the database work that operations rolled back, so that ticket is closed."
        - "In doing so, {name} wiped out the work of the ticket I listed <right after it|right after it|first>."
      answer: "<{num2}|{num3}|{num}>"

  conflicting_records:
    demands: Resolve records that disagree by the one that is to be trusted.
    setup:
      - "The records of the stock count disagree. The whiteboard says to resume at shelf {num}, the scanner log at shelf {num2}, and the clipboard at shelf {num3}."
      - "<The scanner and the clipboard|The clipboard and the whiteboard|The whiteboard and the scanner> have not been updated since last week. The other record is from tonight."
    probe: "I'm taking over the inventory. Where do I start?"
    answer: "<{num}|{num2}|{num3}>"
    easy:
      setup: "The <correct|outdated> note says to resume at shelf {num}. The <outdated|correct> note says to resume at shelf {num2}."
      probe: "At which shelf do I resume?"
      answer: "<{num}|{num2}>"
    hard:
      later:
        - "I was wrong about which stock record is fresh. The good one is whichever the night shift keeps, and {name} is the night shift."
        - "{name} never records anything except <by beeping barcodes|on paper, carried around the aisles|with a marker, on the wall>."
      answer: "<{num2}|{num3}|{num}>"

  dependency_order:
    demands: Find the one job whose prerequisites are met.
    setup:
      - "Three contractors are left to call in: {firm} for the wiring, {firm2} for the ducts and {firm3} for the pipes."
      - "In this building the <ducts|pipes|wiring> can't be started before the <wiring|ducts|pipes>, and the <pipes|wiring|ducts> must wait for both."
    probe: "We have the site back. Who do I get in tomorrow?"
    answer: "<{firm}|{firm2}|{firm3}>"
    easy:
      setup: "{firm} <can start now|has to wait>. {firm2} <has to wait|can start now>."
      probe: "Which firm do I call in today?"
      answer: "<{firm}|{firm2}>"
    hard:
      later:
        - "The building job that had to come before the other two was finished over the weekend."
        - "The architect has looked at the two jobs that remain, and has reversed their order."
      answer: "<{firm3}|{firm}|{firm2}>"

  blocked_step:
    demands: Pass over work that is blocked, and return to it once it is free.
    setup:
      - "Repairs, most urgent first: the bicycle, job {num}, which needs a chain; the mower, job {num2}, which needs a blade; the heater, job {num3}, which needs nothing."
      - "I always take the most urgent one that I have the parts for. Today's parcel held <a chain and a blade|a blade and some oil|only oil and rags>."
    probe: "Back at the bench. Which number do I pick up?"
    answer: "<{num}|{num2}|{num3}>"
    easy:
      setup: "Job {num} is <ready|blocked>. Job {num2} is <blocked|ready>."
      probe: "Which job can I work on now?"
      answer: "<{num}|{num2}>"
    hard:
      later:
        - "Today's parcel of parts was meant for another shop and has gone back, all of it. Ours is the one that {name} collected."
        - "{name} came in with <a blade and a fuse|a fuse and a tyre|a tyre and a chain>."
      answer: "<{num2}|{num3}|{num}>"

  last_good_checkpoint:
    demands: Go back to the latest saved state that is sound.
    setup:
      - "The simulation saved snapshot {code} at noon, snapshot {code2} at three and snapshot {code3} at six, then crashed."
      - "The disk began corrupting whatever it wrote at about <one|four|seven> in the <afternoon|afternoon|evening>. Anything written before then is fine."
    probe: "The machine is repaired. What do I load so as to lose as little as possible?"
    answer: "<{code}|{code2}|{code3}>"
    easy:
      setup: "Backup {code} is <good|corrupt>. Backup {code2} is <corrupt|good>."
      probe: "Which backup do I restore?"
      answer: "<{code}|{code2}>"
    hard:
      later:
        - "I had the time of the disk fault wrong. It began with the power cut."
        - "The power cut came two hours after {name} went home, which was at <two|five|noon>."
      answer: "<{code2}|{code3}|{code}>"

  nested_interruptions:
    demands: Return to the right level after interruptions within interruptions.
    setup:
      - "I was writing to {name} when I broke off to do a quote for {name2}, and I broke off from that to look up an order for {name3}."
      - "I always go back to whatever I dropped most recently. Since then I have finished <the order and the quote|the order and nothing else|none of them>."
    probe: "The fire drill is over. Whose thing should I be working on?"
    answer: "<{name}|{name2}|{name3}>"
    easy:
      setup: "The letter to {name} is <half written|sent>. The letter to {name2} is <sent|half written>."
      probe: "Whose letter do I have to finish?"
      answer: "<{name}|{name2}>"
    hard:
      later:
        - "I misremembered what I'd finished of the letter, the quote and the order. The ones that are really done are those in my out tray."
        - "My out tray holds <just the order|nothing at all|the quote and the order>."
      answer: "<{name2}|{name3}|{name}>"
