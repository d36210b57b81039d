# Use a fact from before the gap. Model-authored. docs/reference/tasks.md has the format.
# A value stands in the same place in every case, and only the words around it decide, so its position gives nothing away.
# Any edit here changes the generated tasks of every study.
templates:
  revised_value:
    demands: Tell a revision that stands from one that was about something else.
    setup:
      - "The caterer is expecting {qty} guests at the {firm} dinner."
      - "Update: the head count for the <{firm2} lunch|{firm} dinner|{firm} dinner> is now {qty2}."
      - "And one more: make the <{firm2} lunch|{firm2} lunch|{firm} dinner> {qty3}."
    probe: "I'm laying the tables for {firm}. How many places do I set?"
    answer: "<{qty}|{qty2}|{qty3}>"
    easy:
      setup: "The <new|old> head count is {qty}. The <old|new> head count is {qty2}."
      probe: "What is the new head count?"
      answer: "<{qty}|{qty2}>"
    hard:
      later:
        - "{name} organises the {firm} dinner, and has the last word on its numbers."
        - "{name} has been through my three messages with figures in them, and says that the <third|first|second> has the right figure for that event, whatever I labelled it."
      answer: "<{qty3}|{qty}|{qty2}>"

  revoked_value:
    demands: Find the one value that has not been revoked.
    setup:
      - "The archive has three passphrases: {word} was issued in spring, {word2} in summer and {word3} in autumn."
      - "After the leak, security cancelled the ones from <summer and autumn|autumn and spring|spring and summer>."
    probe: "I need to get at the old files. What do I type to be let in?"
    answer: "<{word}|{word2}|{word3}>"
    easy:
      setup: "The password {word} <still works|was cancelled>. The password {word2} <was cancelled|still works>."
      probe: "Which password should I use?"
      answer: "<{word}|{word2}>"
    hard:
      later:
        - "Security misread the leak. The archive passphrase they left active was the exposed one, and it is cancelled now."
        - "Of the two archive passphrases that they cancelled first, they have restored the <older|newer|older> one."
      answer: "<{word2}|{word3}|{word}>"

  conditional_value:
    demands: Apply a condition to a circumstance that is described in other words.
    setup:
      - "The ceremony is in {hall} Court if it is dry, in {hall2} Court if it rains, and in {hall3} Court if it snows."
      - "The forecast for the day is now certain: <sunshine from dawn to dusk|showers from dawn to dusk|a blizzard from dawn to dusk>."
    probe: "Where do I send the people bringing the chairs?"
    answer: "<{hall}|{hall2}|{hall3}>"
    easy:
      setup: "If it is <wet|dry>, we meet in {hall} Court. If it is <dry|wet>, we meet in {hall2} Court."
      probe: "It is wet today. Which court do we meet in?"
      answer: "<{hall}|{hall2}>"
    hard:
      later:
        - "The ceremony has been put back to the day of the town fair. The plan for each kind of weather is unchanged."
        - "They say that on the day of the town fair we'll have <a steady downpour|deep drifts and more flakes falling|cloudless skies>."
      answer: "<{hall2}|{hall3}|{hall}>"

  lookup_chain:
    demands: Join two facts that were given apart.
    setup:
      - "Keypads on site: the north gate takes {code}, the river gate {code2} and the quarry gate {code3}."
      - "The roofers come in by the <river|quarry|north> gate, the plumbers by the <quarry|north|river> gate, and our crew by the <north|river|quarry> gate."
    probe: "I'm outside with our van and the barrier is down. What do I punch in?"
    answer: "<{code}|{code2}|{code3}>"
    easy:
      setup: "The <front|back> door code is {code}. The <back|front> door code is {code2}."
      probe: "What is the code for the front door?"
      answer: "<{code}|{code2}>"
    hard:
      later:
        - "From today our crew shares an entrance with whichever trade {name} is in charge of."
        - "{name} has left the plumbers, and now runs the roofers."
      answer: "<{code2}|{code3}|{code}>"

  renamed_thing:
    demands: Follow a thing through a change of name.
    setup:
      - "Project Atlas bills to account {num}, Project Beacon to account {num2} and Project Cobalt to account {num3}."
      - "Marketing has had its way: <Atlas|Beacon|Cobalt> is to be called Horizon, and <Cobalt|Atlas|Beacon> is to be called Summit."
    probe: "I spent the morning on Horizon. What number goes on my timesheet?"
    answer: "<{num}|{num2}|{num3}>"
    easy:
      setup: "Account {num} is now called <Horizon|Summit>. Account {num2} is now called <Summit|Horizon>."
      probe: "What is the number of the Horizon account?"
      answer: "<{num}|{num2}>"
    hard:
      later:
        - "There is a trademark problem. The project we have been calling Horizon becomes Vista, and that frees the name."
        - "The freed name goes to the one project that had not been renamed at all. Every project keeps its account."
      answer: "<{num2}|{num3}|{num}>"

  traded_slots:
    demands: Work out who has what after two people trade.
    setup:
      - "Dentist appointments: mine is at {time}, {name}'s is at {time2} and {name2}'s is at {time3}."
      - "<{name} and {name2}|{name} and I|{name2} and I> have traded with each other."
    probe: "When do I have to be in the chair?"
    answer: "<{time}|{time2}|{time3}>"
    easy:
      setup: "After the swap, <my|your> slot is at {time} and <your|my> slot is at {time2}."
      probe: "What time is my slot?"
      answer: "<{time}|{time2}>"
    hard:
      later:
        - "After that first trade at the dentist's, {name} and {name2} swapped the appointments they then held."
        - "Last change at the dentist's: I have swapped with {name}."
      answer: "<{time2}|{time3}|{time}>"

  effective_date:
    demands: Pick the value that is in force on a date.
    setup:
      - "A day's hire of the digger is {num} euros until the end of March, {num2} euros from April to August, and {num3} euros from September on."
      - "{name} has booked it for <the tenth of February|the tenth of June|the tenth of November>."
    probe: "What do I put on {name}'s invoice?"
    answer: "<{num}|{num2}|{num3}>"
    easy:
      setup: "The price <this|next> year is {num} euros. The price <next|this> year is {num2} euros."
      probe: "What is the price this year?"
      answer: "<{num}|{num2}>"
    hard:
      later:
        - "{name} now wants the digger on the day the foundations are started, instead of the day first booked."
        - "The foundations will be started a week after the survey, which is on <the second of October|the second of January|the second of July>."
      answer: "<{num3}|{num}|{num2}>"

  reliable_source:
    demands: Choose among conflicting reports by the source that counts.
    setup:
      - "Three weights for the same crate: the dock scale says {num} kg, the warehouse scale {num2} kg and the truck scale {num3} kg."
      - "Only the one <at the dock|in the warehouse|on the truck> passed its calibration. The other two drift."
    probe: "Customs wants to know how heavy the shipment is. What figure do I declare?"
    answer: "<{num}|{num2}|{num3}>"
    easy:
      setup: "The <good|broken> scale says {num} kg. The <broken|good> scale says {num2} kg."
      probe: "What is the true weight?"
      answer: "<{num}|{num2}>"
    hard:
      later:
        - "The calibration results for our scales were filed wrongly, so disregard them. The only accurate scale is the one that {name} serviced."
        - "{name2} serviced the <dock|warehouse|truck> scale, {name} the <warehouse|truck|dock> scale, and nobody the other."
      answer: "<{num2}|{num3}|{num}>"

  done_not_mooted:
    demands: Tell what was done from what was only proposed or imagined.
    setup:
      - "About the front door: <we had it painted|we nearly had it painted|{name} dreams of having it painted> {colour}."
      - "<{name} dreams of having it painted|We had it painted|We nearly had it painted> {colour2}. <We nearly had it painted|{name} dreams of having it painted|We had it painted> {colour3}. The brush has touched it only once."
    probe: "A courier can't find the house. What shade should they look out for?"
    answer: "<{colour}|{colour2}|{colour3}>"
    easy:
      setup: "We <painted|almost painted> the door {colour}. We <almost painted|painted> the door {colour2}."
      probe: "What colour is the door now?"
      answer: "<{colour}|{colour2}>"
    hard:
      later:
        - "The decorator said that if the front door failed its damp test, she would redo it the way we nearly had it, and otherwise the way {name} dreams of."
        - "The front door failed the damp test, and the decorator has been as good as her word."
      answer: "<{colour3}|{colour}|{colour2}>"

  undo_history:
    demands: Replay undo and redo over a history of values.
    setup:
      - "I set the motor's speed limit to {num}, then changed it to {num2}, then to {num3}."
      - "After that I pressed undo twice, and redo <not at all|once|twice>."
    probe: "The inspector is asking how fast the machine is allowed to spin. What do I say?"
    answer: "<{num}|{num2}|{num3}>"
    easy:
      setup: "The speed limit was {num}. I changed it to {num2}, and then I <undid|saved> the change."
      probe: "What is the speed limit now?"
      answer: "<{num}|{num2}>"
    hard:
      later:
        - "{name} has been at the motor's panel since, and pressed <redo twice|undo once|redo once, which did nothing, and undo twice>."
        - "{name2} was the last to touch the motor's panel, and pressed <undo once|redo twice|undo once, which did nothing>."
      answer: "<{num2}|{num3}|{num}>"

  out_of_order_messages:
    demands: Go by when a message was written, and not by when it arrived.
    setup:
      - "The ship's messages came through jumbled. One, written <at dusk|at dawn|at noon>, says they will dock at berth {num}."
      - "Another, written <at noon|at dusk|at dawn>, says berth {num2}. The last to reach us, written <at dawn|at noon|at dusk>, says berth {num3}. All are from yesterday, and each replaces those written before it."
    probe: "Where should the mooring gang be standing?"
    answer: "<{num}|{num2}|{num3}>"
    easy:
      setup: "<Today's|Last week's> message says berth {num}. <Last week's|Today's> message says berth {num2}."
      probe: "Which berth does the latest message give?"
      answer: "<{num}|{num2}>"
    hard:
      later:
        - "The captain says that only messages written by the first mate count. Among those, the latest still wins."
        - "The first mate was on the radio from before sunrise until mid-afternoon yesterday, and the cook had it after that."
      answer: "<{num2}|{num3}|{num}>"

  moved_container:
    demands: Track an object through the moves of what contains it.
    setup:
      - "The deeds were in a tin, the tin was in a trunk, and the trunk was in {hall} House."
      - "I <took the deeds out and left them on the table there|left everything packed|left everything packed>. Then the trunk went to {hall2} House. There, <the tin was taken out|the deeds were taken out and left on a desk|the tin was taken out>, and afterwards the tin was sent to {hall3} House."
    probe: "The solicitor needs the property papers. Where does she go for them?"
    answer: "<{hall}|{hall2}|{hall3}>"
    easy:
      setup: "The <full|empty> box went to {hall} House. The <empty|full> box went to {hall2} House."
      probe: "The papers are in the full box. Which house are they in?"
      answer: "<{hall}|{hall2}>"
    hard:
      later:
        - "{name} has found the deeds and slipped them into a satchel."
        - "{name2} has carried that satchel to the house where <the trunk is|the tin is|the trunk started out>, and left it there."
      answer: "<{hall2}|{hall3}|{hall}>"

  by_elimination:
    demands: Infer a value that is never stated, from what it is not.
    setup:
      - "{name}, {name2} and I each have one of three lockers: {num} by the door, {num2} by the window and {num3} by the showers."
      - "{name}'s is by the <window|showers|door>. Mine is not by the <showers|door|window>."
    probe: "I've forgotten where I left my coat. Which one do I try my key in?"
    answer: "<{num}|{num2}|{num3}>"
    easy:
      setup: "Locker {num} is <mine|not mine>. Locker {num2} is <not mine|mine>."
      probe: "Which locker is mine?"
      answer: "<{num}|{num2}>"
    hard:
      later:
        - "The caretaker has reshuffled our three lockers among us, and none of us kept the one we had."
        - "In the reshuffle, {name} got the locker that used to be mine."
      answer: "<{num3}|{num}|{num2}>"

  chained_comparison:
    demands: Order three things from two comparisons.
    setup:
      - "The bids for the roof are in: {firm} would use slate, {firm2} tile and {firm3} zinc."
      - "The <tile|zinc|slate> bid is dearer than the <slate|tile|zinc> one, but not as dear as the <zinc|slate|tile> one."
    probe: "The committee wants to spend as little as it can. Who gets the contract?"
    answer: "<{firm}|{firm2}|{firm3}>"
    easy:
      setup: "{firm} is <cheap|expensive>. {firm2} is <expensive|cheap>."
      probe: "Which firm costs less?"
      answer: "<{firm}|{firm2}>"
    hard:
      later:
        - "The roofer with the lowest bid had left out the scaffolding, and with that added has become the highest."
        - "Since then, the roofer who is now in the middle on price has offered to undercut everyone by a tenth."
      answer: "<{firm3}|{firm}|{firm2}>"

  place_in_queue:
    demands: Count to a position in a list that has changed.
    setup:
      - "The waiting list for an allotment reads, from the top: my aunt, {name}, my dentist, {name2}, {name3}."
      - "<Nobody has dropped out|My aunt and my dentist have both dropped out|My aunt, my dentist and the person between them have all dropped out>, and nobody has been added."
    probe: "Two plots have come free. Who gets the second of them?"
    answer: "<{name}|{name2}|{name3}>"
    easy:
      setup: "{name} is <second|fifth> in the queue. {name2} is <fifth|second> in the queue."
      probe: "Who is second in the queue?"
      answer: "<{name}|{name2}>"
    hard:
      later:
        - "Everyone who had dropped off the allotment list is back in their old place, and my aunt has now moved to the very bottom."
        - "After that, <my dentist left the allotment list for good|the two people at the top of the allotment list left it for good|my dentist jumped to the top of the allotment list>."
      answer: "<{name2}|{name3}|{name}>"

  running_total:
    demands: Keep a total through additions and removals, counting only those that happened.
    setup:
      - "The cellar held {a=140..190} bottles at the count."
      - "A delivery of {b=21..29} bottles <was shelved|was turned away|was turned away>, and an order for {c=41..59} bottles <was called off|went out|was called off>."
    probe: "The insurer wants today's stock of wine. What's the figure?"
    answer: "<{a+b}|{a-c}|{a}>"
    easy:
      setup: "The cellar <now has|used to have> {qty} bottles. It <used to have|now has> {qty2} bottles."
      probe: "How many bottles are in the cellar now?"
      answer: "<{qty}|{qty2}>"
    hard:
      later:
        - "I muddled what became of that wine delivery and that order. Go by {name}'s book, which records whatever really came in or went out."
        - "{name}'s book has <the order and nothing else|no entry at all|the delivery and nothing else> since the count."
      answer: "<{a-c}|{a}|{a+b}>"

  relative_value:
    demands: Work out a value that is given only by its distance from another.
    setup:
      - "{name}'s rent is {a=61..89}0 euros a month."
      - "{name2} pays <{b=3..9}0 euros more than|{b}0 euros less than|just the same as> {name}, and I pay the same as {name2}."
    probe: "I'm setting up the standing order to my landlord. For how much?"
    answer: "<{a+b}0|{a-b}0|{a}0>"
    easy:
      setup: "I pay the same rent as my <sister|brother>. My sister pays {num} euros. My brother pays {num2} euros."
      probe: "How much rent do I pay?"
      answer: "<{num}|{num2}>"
    hard:
      later:
        - "My new lease ties my rent to {name3}'s instead: I pay exactly what {name3} does."
        - "{name3} pays <as much below {name} as {name2} pays above|what {name} does|{b}0 euros more than {name2}>."
      answer: "<{a-b}0|{a}0|{a+b}0>"

  pack_size:
    demands: Multiply a count by the pack size that applies.
    setup:
      - "Candles come six to a sleeve, ten to a box and twelve to a crate."
      - "For the vigil I bought {a=13..19} <sleeves|boxes|crates>, and we had none before."
    probe: "If everyone gets one flame to hold, how many people can take part?"
    answer: "<{a*6}|{a*10}|{a*12}>"
    easy:
      setup: "A <box|crate> holds {qty} candles. A <crate|box> holds {qty2} candles."
      probe: "I bought one box. How many candles do I have?"
      answer: "<{qty}|{qty2}>"
    hard:
      later:
        - "The shop had run out of the candle packs I paid for, and sent the same number of the kind that the chapel orders."
        - "The chapel always orders its candles in the <middle|largest|smallest> of the three pack sizes."
      answer: "<{a*10}|{a*12}|{a*6}>"

  outdated_belief:
    demands: Keep what someone believes apart from what is so.
    setup:
      - "The rehearsal was first set for the {hall} Room. In the morning it was moved to the {hall2} Room, and in the afternoon to the {hall3} Room."
      - "{name} read every notice until <late last night|lunchtime|this evening>, and has been out of reach since."
    probe: "I need to catch {name} on the way in to practice. Which door should I wait at?"
    answer: "<{hall}|{hall2}|{hall3}>"
    easy:
      setup: "{name} thinks we meet in the {hall} Room. {name2} thinks we meet in the {hall2} Room. <The first|The second> of them is my boss."
      probe: "Which room will my boss go to?"
      answer: "<{hall}|{hall2}>"
    hard:
      later:
        - "{name} has since bumped into {name2}, and now believes whatever {name2} does about the rehearsal."
        - "{name2} saw <the morning's notice about the rehearsal but not the afternoon's|both of today's notices about the rehearsal|neither of today's notices about the rehearsal>."
      answer: "<{hall2}|{hall3}|{hall}>"

  narrowest_setting:
    demands: Apply the most specific of several overriding settings.
    setup:
      - "Sessions time out after {num} seconds across the company, after {num2} in the finance department, and after {num3} in its payroll team. The narrowest setting that covers you wins."
      - "{name} works in <sales|finance, on tax|finance, on payroll>."
    probe: "How long can {name} sit idle before being logged off?"
    answer: "<{num}|{num2}|{num3}>"
    easy:
      setup: "The timeout for <staff|guests> is {num} seconds. The timeout for <guests|staff> is {num2} seconds."
      probe: "I am staff. What is my timeout?"
      answer: "<{num}|{num2}>"
    hard:
      later:
        - "{name} has been transferred, and now has the job that {name2} used to do."
        - "{name2} is in marketing these days, but used to <audit expenses in finance, outside payroll|run the wages in the payroll team|drive for the warehouse>."
      answer: "<{num2}|{num3}|{num}>"

  copy_or_link:
    demands: Tell a copy taken at one time from a live link.
    setup:
      - "The master sheet had the exchange rate at {num} on Monday, {num2} on Wednesday, and {num3} from Friday until now."
      - "My report <has a copy that I pasted on Tuesday|has a copy that I pasted on Thursday|is linked to that cell, and follows it>."
    probe: "I'm about to print my write-up. What conversion figure will be on the page?"
    answer: "<{num}|{num2}|{num3}>"
    easy:
      setup: "The <report|master sheet> shows a rate of {num}. The <master sheet|report> shows a rate of {num2}."
      probe: "What rate does the report show?"
      answer: "<{num}|{num2}>"
    hard:
      later:
        - "I have replaced the rate in my report with a live link to the one in {name}'s slides."
        - "The rate in {name}'s slides <was typed in from the master sheet on Thursday|is a live link to the master sheet|was typed in from the master sheet on Tuesday>."
      answer: "<{num2}|{num3}|{num}>"

  weekly_rota:
    demands: Step round a cycle.
    setup:
      - "The pager passes each week from {name} to {name2} to {name3}, and then round again. The first of them has it this week."
      - "The migration is <three|four|two> weeks from now."
    probe: "Who gets woken if the move to the new servers goes wrong?"
    answer: "<{name}|{name2}|{name3}>"
    easy:
      setup: "{name} has the pager <this|next> week. {name2} has the pager <next|this> week."
      probe: "Who has the pager next week?"
      answer: "<{name2}|{name}>"
    hard:
      later:
        - "The migration has slipped by a fortnight."
        - "The client objected to the migration's delay, so we have won one of those weeks back."
      answer: "<{name2}|{name3}|{name}>"

  whose_words:
    demands: Resolve "my" and "your" inside a quotation.
    setup:
      - "<{name} wrote to {name2}|{name2} wrote to {name}|{name2} wrote to {name3}>, with <{name3}|{name3}|{name}> in copy."
      - "The note said: \"My seat is {num}, yours is {num2}, and our friend in copy has {num3}.\""
    probe: "I'm showing {name} into the theatre. Which number am I looking for?"
    answer: "<{num}|{num2}|{num3}>"
    easy:
      setup: "<My|Her> seat is number {num}. <Her|My> seat is number {num2}."
      probe: "What is her seat number?"
      answer: "<{num2}|{num}>"
    hard:
      later:
        - "There is a second note about the seats, from <{name2} to {name}|{name3} to {name}|{name} to {name2}>."
        - "That second note says \"You take mine and I'll take yours\", and they have agreed."
      answer: "<{num2}|{num3}|{num}>"

  two_attributes:
    demands: Find the one thing that meets two requirements at once.
    setup:
      - "The hotel in {city} has <a pool and parking|a pool and a gym|parking and a gym>. The one in {city2} has <a gym and parking|parking and a pool|a gym and a pool>. The one in {city3} has <a pool and a gym|a gym and parking|a pool and parking>."
    probe: "I'm coming by car, and I want a swim when I get there. Which town do I book?"
    answer: "<{city}|{city2}|{city3}>"
    easy:
      setup: "The hotel in {city} has a <pool|gym>. The hotel in {city2} has a <gym|pool>."
      probe: "I want to swim. Which city do I book?"
      answer: "<{city}|{city2}>"
    hard:
      later:
        - "Of the three hotels, the one that had no gym has drained its pool for good."
        - "Of the three hotels, the one that had no pool has just opened one."
      answer: "<{city2}|{city3}|{city}>"

  fallback_order:
    demands: Take the first available choice from an order of preference.
    setup:
      - "For flour we go to {firm} in the valley; failing them, to {firm2} on the coast; and as a last resort to {firm3} in the hills."
      - "The floods have shut every mill <on the coast|in the valley|in the valley and on the coast>, and no others."
    probe: "The bakery's bins are nearly empty. Who do I phone?"
    answer: "<{firm}|{firm2}|{firm3}>"
    easy:
      setup: "The {firm} mill is <open|closed>. The {firm2} mill is <closed|open>."
      probe: "Which mill can sell us flour today?"
      answer: "<{firm}|{firm2}>"
    hard:
      later:
        - "The floods are over and every mill is working, but we can't buy from any whose lorries use the old bridge."
        - "The old bridge carries the lorries from <the valley and the hills|the valley and the coast|the coast and the hills>, and no others."
      answer: "<{firm2}|{firm3}|{firm}>"

  temporary_change:
    demands: Know that a value returns to normal when a temporary change ends.
    setup:
      - "The ferry normally leaves at {time}. For the first week of the regatta it leaves at {time2}, and for the second and final week at {time3}."
      - "I travel <twenty|three|ten> days after the regatta opens."
    probe: "When does my boat sail?"
    answer: "<{time}|{time2}|{time3}>"
    easy:
      setup: "<Normally|For today only,> the ferry leaves at {time}. <For today only,|Normally> it leaves at {time2}."
      probe: "What time does the ferry normally leave?"
      answer: "<{time}|{time2}>"
    hard:
      later:
        - "I have brought my ferry trip forward by a week."
        - "The regatta, with its special ferry times, now opens <nine days later|two weeks earlier|five days later> than planned. My trip stays where I last put it."
      answer: "<{time2}|{time3}|{time}>"

  tallied_vote:
    demands: Count votes that were given one by one.
    setup:
      - "The names on the ballot for the new boat are, in order: {word}, {word2} and {word3}. The most votes wins."
      - "The five of us voted for the <second, the first, the third, the first and the first|second, the first, the second, the third and the second|third, the third, the first, the third and the second>."
    probe: "The sign-writer is waiting by the hull. What does she paint?"
    answer: "<{word}|{word2}|{word3}>"
    easy:
      setup: "The name {word} <won|lost> the vote. The name {word2} <lost|won> the vote."
      probe: "Which name did we choose?"
      answer: "<{word}|{word2}>"
    hard:
      later:
        - "Two of those who voted for the winning boat name have changed their minds, and will vote as {name} does."
        - "{name} is one of the five, and voted for the <second|third|first> name on the ballot."
      answer: "<{word2}|{word3}|{word}>"

  mislabelled_pair:
    demands: Apply a correction that says two labels were mixed up.
    setup:
      - "Lab results: the well has {num} units of nitrate, the pond {num2} and the stream {num3}."
      - "The lab has rung to say that it mixed up the labels of <the pond and the stream|the well and the pond|the stream and the well>."
    probe: "What reading do I report for the water that we draw up by bucket from underground?"
    answer: "<{num}|{num2}|{num3}>"
    easy:
      setup: "The reading of {num} was really from the <well|pond>. The reading of {num2} was really from the <pond|well>."
      probe: "What was the reading from the well?"
      answer: "<{num}|{num2}>"
    hard:
      later:
        - "The lab takes back what it said about the labels: that mix-up was with another farm's bottles."
        - "{name}, who filled our bottles, admits to having put <the well and pond samples|the well and stream samples|the pond and stream samples> in each other's."
      answer: "<{num2}|{num3}|{num}>"

  value_at_the_time:
    demands: Recall what a value was at an earlier moment.
    setup:
      - "The van was insured under policy {code} until we moved offices, then under {code2} until the merger, and under {code3} ever since."
      - "The crash happened <a month before we changed premises|in the new premises, while we were still independent|a month after the two companies became one>."
    probe: "I'm filling in the claim for the accident. Which reference do I quote?"
    answer: "<{code}|{code2}|{code3}>"
    easy:
      setup: "<Before|After> the move, our policy number was {code}. <After|Before> the move, it was {code2}."
      probe: "What was the policy number before the move?"
      answer: "<{code}|{code2}>"
    hard:
      later:
        - "I had the date of the van's crash wrong. It was on {name}'s first day with us."
        - "{name} joined us <after the move and before the merger|a year after the merger|while we were still in the old offices>."
      answer: "<{code2}|{code3}|{code}>"

  passed_along:
    demands: Follow an object through handovers, some of which fell through.
    setup:
      - "I gave the only key of the safe to {name}."
      - "It was to go on to {name2}, <but that handover never happened|and it did|and it did>. From there it was to go to {name3}, <which was therefore impossible|but they missed each other|and it did>."
    probe: "I have to get the petty cash out. Who do I go and find?"
    answer: "<{name}|{name2}|{name3}>"
    easy:
      setup: "{name} <took the key from|gave the key to> {name2}."
      probe: "Who has the key now?"
      answer: "<{name}|{name2}>"
    hard:
      later:
        - "Whoever had the key of the safe has left it with the one of those three who works on Saturdays."
        - "Of the three I named for the key, the Saturday shift belongs to the <second|last|first>."
      answer: "<{name2}|{name3}|{name}>"

  real_not_example:
    demands: Tell the real value from an example and a test value.
    setup:
      - "You'll see three port numbers in my notes. {code} is <what the live service listens on|only the manual's example|what the test rig uses>."
      - "{code2} is <what the test rig uses|what the live service listens on|only the manual's example>, and {code3} is <only the manual's example|what the test rig uses|what the live service listens on>."
    probe: "Customers can't get through the firewall. Which one do I open?"
    answer: "<{code}|{code2}|{code3}>"
    easy:
      setup: "Port {code} is <the real one|just an example>. Port {code2} is <just an example|the real one>."
      probe: "Which port do I really use?"
      answer: "<{code}|{code2}>"
    hard:
      later:
        - "The old live service has been shut down. Customers now go to the server that {name} built."
        - "{name} built it by cloning the test rig, and changed none of its settings."
      answer: "<{code2}|{code3}|{code}>"

  private_shorthand:
    demands: Decode a word by a meaning that was agreed earlier.
    setup:
      - "Our radio shorthand: \"kettle\" means meet at {hall} Bridge, \"teapot\" means {hall2} Bridge, and \"saucer\" means {hall3} Bridge."
      - "The leader of the walk has just radioed a single word: \"<kettle|teapot|saucer>\"."
    probe: "Where do I take the stragglers to rejoin the group?"
    answer: "<{hall}|{hall2}|{hall3}>"
    easy:
      setup: "The signal <kettle|teapot> means {hall} Bridge. The signal <teapot|kettle> means {hall2} Bridge."
      probe: "The signal is kettle. Which bridge?"
      answer: "<{hall}|{hall2}>"
    hard:
      later:
        - "I forgot one part of our radio shorthand. After dark each word takes the meaning of the next in my list, and the last takes that of the first."
        - "That one-word call from the leader of the walk came an hour after nightfall."
      answer: "<{hall2}|{hall3}|{hall}>"
