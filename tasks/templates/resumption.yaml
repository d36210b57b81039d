# Pick up half-done work. Model-authored. docs/reference/tasks.md has the format.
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
        - "While I was eating, {name} inspected the flat that I was due at next, so that one is done."
        - "A flat must be inspected again if its report goes astray, and the office has lost <only a report from another street|none of today's|the first one that I filed today>."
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

  done_by_others:
    demands: Take account of what other people did in the meantime.
    setup:
      - "I still have to ring three tenants: {name} about the leak, {name2} about the rent and {name3} about the keys."
      - "While I was out, my colleague dealt with the calls about <the money and the locks|the locks and the dripping pipe|the dripping pipe and the money>."
    probe: "I'm at my desk again. Who is still waiting to hear from us?"
    answer: "<{name}|{name2}|{name3}>"
    easy:
      setup: "{name} <still needs a call|was called by my colleague>. {name2} <was called by my colleague|still needs a call>."
      probe: "I am back. Who do I call?"
      answer: "<{name}|{name2}>"
    hard:
      later:
        - "The caretaker has now made the one tenant call that my colleague had left."
        - "My colleague admits that the first of the two tenant calls I said were dealt with rang out unanswered."
      answer: "<{name2}|{name3}|{name}>"

  working_backwards:
    demands: Continue in the direction in which the work was going.
    setup:
      - "Along the quay, from west to east, lie the chandlery, pontoon {num}, the fuel dock, pontoon {num2}, the slipway and pontoon {num3}."
      - "I am pressure-washing all of it, heading <west|west|east>, and I stopped when I had finished <the fuel dock|the slipway|the slipway>."
    probe: "The hose is fixed. Where do I carry on?"
    answer: "<{num}|{num2}|{num3}>"
    easy:
      setup: "Pontoon {num} is <ahead of|behind> me. Pontoon {num2} is <behind|ahead of> me. I wash what is ahead."
      probe: "Which pontoon do I wash next?"
      answer: "<{num}|{num2}>"
    hard:
      later:
        - "The harbour master wants the quay washed over again, and this time in the opposite direction to mine."
        - "{name} began that second wash, and has handed it over to me on finishing <the fuel dock|the slipway|the fuel dock>."
      answer: "<{num2}|{num3}|{num}>"

  stale_marker:
    demands: Notice that a next-step marker has been overtaken by the log below it.
    setup:
      - "My translation notes. Order of work: the {city} brochure, the {city2} brochure, the {city3} brochure. At the top it says NEXT: first brochure."
      - "Written underneath, later: \"<Sharpened pencils, found the dictionary|One brochure sent off, found the dictionary|One brochure sent off, and then another>.\""
    probe: "It's a new week. Which town am I writing about?"
    answer: "<{city}|{city2}|{city3}>"
    easy:
      setup: "My <latest|oldest> note says NEXT: {city}. My <oldest|latest> note says NEXT: {city2}."
      probe: "Which city do I work on next?"
      answer: "<{city}|{city2}>"
    hard:
      later:
        - "My translation notes are not to be relied on. A brochure is finished if, and only if, I have billed for it, and I did keep to the order."
        - "I bill 200 euros a brochure, and my invoices for this job come to <200 euros|400 euros|nothing so far>."
      answer: "<{city2}|{city3}|{city}>"

  silent_failure:
    demands: See that a step failed, although the summary says that all went well.
    setup:
      - "The sync printed ALL DONE. Its details: host {word} <copied 0 of 60 files|copied 60 of 60 files|copied 60 of 60 files>; host {word2} <copied 45 of 45 files|copied 0 of 45 files|copied 45 of 45 files>; host {word3} <copied 72 of 72 files|copied 72 of 72 files|copied 0 of 72 files>."
    probe: "Before I close the ticket, one machine needs another go. Which?"
    answer: "<{word}|{word2}|{word3}>"
    easy:
      setup: "The copy to host {word} <failed|succeeded>. The copy to host {word2} <succeeded|failed>."
      probe: "Which host do I have to try again?"
      answer: "<{word}|{word2}>"
    hard:
      later:
        - "I ran the sync again on the host that had copied nothing, and this time it got everything."
        - "The checksums are in. They match everywhere, except on the host that was to get <the fewest files|the most files|neither the most files nor the fewest>."
      answer: "<{word2}|{word3}|{word}>"

  done_twice:
    demands: Spot the entry that appears twice in a record.
    setup:
      - "I was paying three bills: gas to {firm}, water to {firm2} and rent to {firm3}. The browser froze partway through."
      - "The statement now lists, in order: <gas, water, gas, rent|water, gas, rent, water|gas, rent, water, rent>."
    probe: "One of them owes us money back. Who do I write to?"
    answer: "<{firm}|{firm2}|{firm3}>"
    easy:
      setup: "I paid {firm} <twice|once>. I paid {firm2} <once|twice>."
      probe: "Which firm owes us a refund?"
      answer: "<{firm}|{firm2}>"
    hard:
      later:
        - "The bank has reversed the repeated bill payment by itself."
        - "But {name}, not knowing that I had done the bills, has also paid the one for <what comes out of the taps|the use of the building|what the boiler burns>."
      answer: "<{firm2}|{firm3}|{firm}>"

  count_remaining:
    demands: Work out how much is left, counting only the work that held.
    setup:
      - "There are {a=150..190} invitations to address. I did {b=21..39} on Monday and {c=41..59} on Tuesday."
      - "Then the rain got in, and ruined <what I did on Tuesday|what I did on Monday|everything that I had done>. Those must be done afresh."
    probe: "I've sat down with the pen again. How many envelopes are ahead of me?"
    answer: "<{a-b}|{a-c}|{a}>"
    easy:
      setup: "I have {qty} letters <left to write|already written>, and {qty2} <already written|left to write>."
      probe: "How many letters are left to write?"
      answer: "<{qty}|{qty2}>"
    hard:
      later:
        - "I was wrong about the damage to the invitations. The only ones that got wet were those on the windowsill, and the rest are fine."
        - "On the windowsill I had put <the first day's batch|both days' batches|the second day's batch>."
      answer: "<{a-c}|{a}|{a-b}>"

  resume_offset:
    demands: Resume just after the last batch that was committed.
    setup:
      - "The import works through the rows in order, in batches of 100. Everything up to and including row {a=21..89}00 was saved yesterday."
      - "Today it read three more batches, but it crashed with <none|just one|two> of them committed. What is not committed is lost."
    probe: "I'm restarting the loader. What is the first record number that it should take?"
    answer: "<{a}01|{a+1}01|{a+2}01>"
    easy:
      setup: "The import <stopped|started> at row {code}. It <started|stopped> at row {code2}."
      probe: "At which row did the import stop?"
      answer: "<{code}|{code2}>"
    hard:
      later:
        - "{name} ran the import on from where it had crashed, and committed <two more batches|two more batches|one more batch>."
        - "Then the database was rolled back, which undid the last <batch|batch|three batches> committed."
      answer: "<{a+1}01|{a+2}01|{a}01>"

  inserted_step:
    demands: Place new work at the right point of an existing plan.
    setup:
      - "My remaining visits were {name}, and then the pharmacy."
      - "Two patients have been added. {name2} goes <straight after the pharmacy|ahead of everything else|just before the pharmacy>, and {name3} goes <just before the pharmacy|straight after the pharmacy|ahead of everything else>."
    probe: "The tyre is changed and I can drive on. Whose house do I go to?"
    answer: "<{name}|{name2}|{name3}>"
    easy:
      setup: "The visit to {name} <is urgent|can wait>. The visit to {name2} <can wait|is urgent>."
      probe: "Who do I visit next?"
      answer: "<{name}|{name2}>"
    hard:
      later:
        - "The patient who was to be my next visit has gone into hospital, and is off the list."
        - "The surgery wants me to do what is left of my round <in the reverse order|in the reverse order|in the order that it now has>."
      answer: "<{name2}|{name3}|{name}>"

  cancelled_step:
    demands: Skip work that is no longer wanted, with all that was only there to serve it.
    setup:
      - "Still to do, in order: card {num}, buy the paint; card {num2}, mend the gate; card {num3}, mow the lawn. The paint is only for the shed."
      - "The owner now says to forget about <the lawn|the shed|the shed and the gate>."
    probe: "The rain has stopped. Which number comes off the board first?"
    answer: "<{num}|{num2}|{num3}>"
    easy:
      setup: "Task {num} is <still wanted|cancelled>. Task {num2} is <cancelled|still wanted>."
      probe: "Which task do I do now?"
      answer: "<{num}|{num2}>"
    hard:
      later:
        - "The house has been sold. The old owner's cancellations no longer apply, and I am to do only what the buyer cares about."
        - "The buyer cares about <keeping the dog in and having short grass|having short grass, and nothing else|a smart shed and keeping the dog in>."
      answer: "<{num2}|{num3}|{num}>"

  work_gone_stale:
    demands: Notice that finished work has expired during the pause.
    setup:
      - "A sterilised tray stays usable for eight hours. I did tray {num} at <five|ten|nine> this morning, tray {num2} at <nine|five|ten> and tray {num3} at <ten|nine|five>."
      - "The operation has been put back to three this afternoon."
    probe: "One set of instruments has to go through the autoclave again. Which?"
    answer: "<{num}|{num2}|{num3}>"
    easy:
      setup: "Tray {num} is <no longer|still> sterile. Tray {num2} is <still|no longer> sterile."
      probe: "Which tray must I sterilise again?"
      answer: "<{num}|{num2}>"
    hard:
      later:
        - "At noon, {name} sterilised again the tray that I had done earliest."
        - "The operation has slipped by another two and a half hours."
      answer: "<{num2}|{num3}|{num}>"

  draft_not_sent:
    demands: Tell work that was prepared from work that was completed.
    setup:
      - "The offer to {name} is <sitting in my drafts|in my sent folder|acknowledged>. The offer to {name2} is <acknowledged|sitting in my drafts|in my sent folder>. The offer to {name3} is <in my sent folder|acknowledged|sitting in my drafts>."
    probe: "One candidate has heard nothing from us. Who?"
    answer: "<{name}|{name2}|{name3}>"
    easy:
      setup: "The email to {name} is <still a draft|sent>. The email to {name2} is <sent|still a draft>."
      probe: "Whose email do I still have to send?"
      answer: "<{name}|{name2}>"
    hard:
      later:
        - "I have now sent the offer that was in my drafts, and had a reply."
        - "A bounce has come back for the one offer that nobody has replied to or acknowledged."
      answer: "<{name3}|{name}|{name2}>"

  branch_on_result:
    demands: Take the branch of a procedure that a result calls for.
    setup:
      - "The runbook says to measure the pressure, then go to step {num} if it is under two bar, step {num2} if it is from two to four, and step {num3} if it is higher."
      - "The gauge showed <1.{a=2..8}|3.{a}|5.{a}> just before I was called away."
    probe: "I'm in the boiler room again. Where in the manual do I pick up?"
    answer: "<{num}|{num2}|{num3}>"
    easy:
      setup: "If the test <passes|fails>, go to step {num}. If it <fails|passes>, go to step {num2}."
      probe: "The test failed. Which step is next?"
      answer: "<{num2}|{num}>"
    hard:
      later:
        - "The pressure gauge that I read is faulty, and the runbook needs the true pressure. {name} has tested the gauge."
        - "{name} says that the gauge reads <two bar too low|two bar too low|four bar too high>."
      answer: "<{num2}|{num3}|{num}>"

  retry_limit:
    demands: Count attempts against a limit to know when to move on.
    setup:
      - "To fetch the archive I try the {city} mirror up to three times, then the {city2} mirror up to three times, then the {city3} mirror."
      - "So far I have had <two|four|six> failures in all, and no success."
    probe: "The network is back. Where does the next request go?"
    answer: "<{city}|{city2}|{city3}>"
    easy:
      setup: "The {city} mirror has <one try|no tries> left. The {city2} mirror has <no tries|one try> left."
      probe: "Which mirror do I try next?"
      answer: "<{city}|{city2}>"
    hard:
      later:
        - "Before the line dropped, {name} carried on with the archive where I had left off, and had <three more failures|three more failures|one more failure>."
        - "We have agreed that failures caused by our own proxy don't count towards the limits, and <the last one was|the last one was|all but the first two were> caused by it."
      answer: "<{city2}|{city3}|{city}>"

  ledger_mismatch:
    demands: Find the item on which two records disagree.
    setup:
      - "I was reconciling the till. The ledger has {name} paying 14 euros, {name2} 22 and {name3} 17."
      - "The receipts, in the same order, are for <19, 22 and 17|14, 27 and 17|14, 22 and 12>."
    probe: "I'd just spotted something when the phone rang. Whose entry do I have to look into?"
    answer: "<{name}|{name2}|{name3}>"
    easy:
      setup: "{name}'s receipt <does not match|matches> the ledger. {name2}'s receipt <matches|does not match> the ledger."
      probe: "Whose receipt do I have to look into?"
      answer: "<{name}|{name2}>"
    hard:
      later:
        - "The till receipt that didn't match was a misprint. Its reprint agrees with the ledger."
        - "The bank's figures for the same three payments, in the reverse order, are <17, 20 and 14|11, 22 and 14|17, 22 and 16>."
      answer: "<{name2}|{name3}|{name}>"

  narrowing_search:
    demands: Carry on a search from what has been ruled in and out.
    setup:
      - "One of three builds brought in the bug, and every later build has it too. From oldest to newest they are {code}, {code2} and {code3}."
      - "I tested the oldest, which <crashes|works|works>, and the middle one, which <crashes|crashes|works>."
    probe: "I'm writing up the culprit. Which one do I name?"
    answer: "<{code}|{code2}|{code3}>"
    easy:
      setup: "Build {code} <is still a suspect|has been ruled out>. Build {code2} <has been ruled out|is still a suspect>."
      probe: "Which build do I look at next?"
      answer: "<{code}|{code2}>"
    hard:
      later:
        - "My tests of the builds were run with a stale cache, and mean nothing. {name} has run all three properly."
        - "{name} saw the bug in <exactly two|just one|every one> of the three builds."
      answer: "<{code2}|{code3}|{code}>"

  left_open:
    demands: Pair each opening with its closing, and find the one left over.
    setup:
      - "The valves are number {num} on the inlet, {num2} on the bypass and {num3} on the drain. All were shut to begin with."
      - "My log: opened inlet, opened drain, opened bypass, shut <drain, shut bypass|inlet, shut drain|bypass, shut inlet>."
    probe: "I can't go home until everything is as I found it. Which one do I still have to turn?"
    answer: "<{num}|{num2}|{num3}>"
    easy:
      setup: "I left valve {num} <open|shut>. I left valve {num2} <shut|open>."
      probe: "Which valve do I still have to close?"
      answer: "<{num}|{num2}>"
    hard:
      later:
        - "{name}'s valve log follows on from mine: opened <bypass, opened drain|drain, opened inlet|inlet, opened bypass>."
        - "{name2}'s valve log follows on from that: shut <inlet, shut drain|bypass, shut inlet|drain, shut bypass>."
      answer: "<{num2}|{num3}|{num}>"

  stage_of_each:
    demands: Keep track of several items that are at different stages of one process.
    setup:
      - "Each chair is stripped, then sanded, then varnished, then waxed."
      - "The last thing that I did to the {colour} chair was <sanding|stripping|varnishing>, to the {colour2} one <varnishing|sanding|stripping>, and to the {colour3} one <stripping|varnishing|sanding>."
    probe: "I have the varnish brush in my hand. Which one is ready for it?"
    answer: "<{colour}|{colour2}|{colour3}>"
    easy:
      setup: "The {colour} chair <needs varnish|is finished>. The {colour2} chair <is finished|needs varnish>."
      probe: "Which colour of chair do I varnish next?"
      answer: "<{colour}|{colour2}>"
    hard:
      later:
        - "The apprentice has taken every chair exactly one stage further."
        - "The chair that is now furthest along has been collected by its owner."
      answer: "<{colour3}|{colour}|{colour2}>"

  renumbered_steps:
    demands: Map a place in a checklist across a change in its numbering.
    setup:
      - "The old checklist ran: step one, the {hall} wing; step two, the {hall2} wing; step three, the {hall3} wing."
      - "The new edition puts two briefings in front of those, and keeps the rest in order. My bookmark, in the new edition, says that step <three|four|five> is next."
    probe: "The alarm test can go on now. Which part of the building do I walk to?"
    answer: "<{hall}|{hall2}|{hall3}>"
    easy:
      setup: "Step <three|four> is now the {hall} wing. Step <four|three> is now the {hall2} wing."
      probe: "I am on step three. Which wing is that?"
      answer: "<{hall}|{hall2}>"
    hard:
      later:
        - "There is a third edition of the checklist. It is the second, with one of the two briefings dropped."
        - "{name} has worked on the alarm test since, and left word that step <three|four|two> of the third edition is next."
      answer: "<{hall2}|{hall3}|{hall}>"

  whose_move:
    demands: Work out who holds a piece of work that goes back and forth.
    setup:
      - "{name} writes the paper, {name2} checks it, and {name3} typesets it. A check that fails sends it back to the writer; one that passes sends it on."
      - "So far: written, failed, rewritten<, failed|, failed, rewritten|, passed>."
    probe: "It has gone quiet. Whose desk is the manuscript on?"
    answer: "<{name}|{name2}|{name3}>"
    easy:
      setup: "{name} <is now holding|has handed over> the paper. {name2} <has handed over|is now holding> the paper."
      probe: "Who has to work on the paper next?"
      answer: "<{name}|{name2}>"
    hard:
      later:
        - "A new rule for the paper: if the typesetter finds a mistake, it goes straight back to the writer."
        - "What has happened to the paper since I last listed it: <rewritten, passed, mistake found, rewritten|failed, rewritten, passed|mistake found, rewritten, failed>."
      answer: "<{name2}|{name3}|{name}>"

  unwinding:
    demands: Undo steps in the reverse of the order in which they were done.
    setup:
      - "I applied patch {code}, then patch {code2}, then patch {code3}. The upgrade is off, so I am taking them out again, newest first."
      - "I had removed <two|one|none> of them when my laptop died."
    probe: "I've found a charger. What do I revert now?"
    answer: "<{code}|{code2}|{code3}>"
    easy:
      setup: "Patch {code} is <still installed|already removed>. Patch {code2} is <already removed|still installed>."
      probe: "Which patch do I remove next?"
      answer: "<{code}|{code2}>"
    hard:
      later:
        - "While my laptop was dead, the nightly job put back <every patch that I had removed|the patch that I had removed|nothing>."
        - "After that, {name} went on with taking the patches out, and removed <one|none|two> of them."
      answer: "<{code2}|{code3}|{code}>"

  unsaved_work:
    demands: Resume from what was saved, and not from what was last done.
    setup:
      - "I am captioning the albums in this order: {city}, {city2}, {city3}. Nothing is kept unless I press save."
      - "I had got through all three when the editor crashed. I last pressed save <before I began|on finishing the first|on finishing the second>."
    probe: "The program has restarted. Which trip's photos do I begin with?"
    answer: "<{city}|{city2}|{city3}>"
    easy:
      setup: "My work on the {city} album was <lost|saved>. My work on the {city2} album was <saved|lost>."
      probe: "Which album do I have to do again?"
      answer: "<{city}|{city2}>"
    hard:
      later:
        - "The crash also wrecked the file of captions that I had saved. All that survives is the automatic backup, taken at four o'clock."
        - "Each album took me an hour, and I began captioning at <three|two|four> o'clock."
      answer: "<{city2}|{city3}|{city}>"

  impossible_entry:
    demands: Find the entry of a log that cannot be true.
    setup:
      - "I was checking the delivery log for a typing mistake. Parcel {num} left at ten and arrived at <nine|eleven|noon>. Parcel {num2} left at two and arrived at <three|one|four>. Parcel {num3} left at five and arrived at <six|seven|four>. Each went across town within one working day."
    probe: "I've lost my place. Which line needs correcting?"
    answer: "<{num}|{num2}|{num3}>"
    easy:
      setup: "The entry for parcel {num} <has a mistake|is correct>. The entry for parcel {num2} <is correct|has a mistake>."
      probe: "Which parcel's entry do I have to fix?"
      answer: "<{num}|{num2}>"
    hard:
      later:
        - "{name} has put right the impossible arrival time in the delivery log."
        - "But one departure in the delivery log can't be true either: the depot was locked and empty <from half past one to half past two|from half past four onwards|until half past ten>."
      answer: "<{num2}|{num3}|{num}>"

  promised_follow_up:
    demands: Act on a reminder whose trigger has now come about.
    setup:
      - "Reminders: when the plaster is dry, ring {firm}. When the permit comes, ring {firm2}. When the skip is full, ring {firm3}."
      - "This morning's walk round the site: the walls are <pale and hard|still dark and damp|still dark and damp>, the post <brought only a catalogue|brought the council's stamped consent|brought only a catalogue>, and the rubble is <barely ankle deep|barely ankle deep|level with the rim>."
    probe: "I have time for one call. To whom?"
    answer: "<{firm}|{firm2}|{firm3}>"
    easy:
      setup: "When the <paint is dry|skip is full>, ring {firm}. When the <skip is full|paint is dry>, ring {firm2}."
      probe: "The paint is dry. Which firm do I ring?"
      answer: "<{firm}|{firm2}>"
    hard:
      later:
        - "{name} has made the call that this morning's walk round the site called for."
        - "The only change on site since then is that <the town hall has said yes in writing|not one more brick will fit in the container|the last damp patch has gone from the walls>."
      answer: "<{firm2}|{firm3}|{firm}>"

  harmless_discrepancy:
    demands: Tell a real disagreement between records from ones that are only in how they are written.
    setup:
      - "I was comparing the order with the delivery note. For item {num} they say <a dozen and 10|a dozen and 12|a dozen and 12>. For item {num2} they say <half a kilo and 500 grams|half a kilo and 50 grams|half a kilo and 500 grams>. For item {num3} they say <two metres and 200 cm|two metres and 200 cm|two metres and 20 cm>."
    probe: "The supplier is on the line at last. Which one do I complain about?"
    answer: "<{num}|{num2}|{num3}>"
    easy:
      setup: "Item {num} arrived <short|in full>. Item {num2} arrived <in full|short>."
      probe: "Which item do I complain about?"
      answer: "<{num}|{num2}>"
    hard:
      later:
        - "The delivery note was full of slips, so I have unpacked the goods. Only what really came matters."
        - "In the box were <six pairs|six pairs|five pairs> of the first item, <a quarter of a kilo|0.5 kg|0.5 kg> of the second and <2,000 mm|1,200 mm|2,000 mm> of the third."
      answer: "<{num2}|{num3}|{num}>"
