# Use a fact from before the gap. Model-authored. docs/generated-tasks.md has the format.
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
        - "Last change at the dentist's: I have swapped with <{name}|{name}|{name2}>."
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
