# The `current` gap: side requests that an agent at work might get. Model-authored. The slot syntax is in docs/reference/tasks.md.
# Any edit here changes the prompts of every study that uses this gap.
# An exchange settles itself, sets no rule, leaves nothing pending, and has a slot in every message.
lists:
  person: [Anselm, Bronagh, Casimir, Delphine, Eskil, Fenella, Gaspard, Hesper, Isidore, Jorunn, Kasimira, Leofric,
    Maelle, Nikodem, Ottoline, Peregrine, Quilla, Rasmus, Sunniva, Tancred, Ulrike, Vesna, Wystan, Xanthe, Yevgenia,
    Zoltan, Abiodun, Bhavna, Chidubem, Daisuke, Eun-ji, Fereshteh, Gulnara, Hoang, Itzel, Jiro, Keoni, Lindiwe,
    Mehwish, Nomvula, Orhan, Parisa, Rangi, Siddiq, Thuy, Uzoma, Wanjiru, Yaretzi]
  town: [Aldermoor, Bexcombe, Carrowby, Dunmarrow, Eldwick Cross, Farthingale, Glenmorrow, Hathersea, Ivelbridge,
    Jessopville, Kirkhallam, Lowenport, Marlstow, Nethercleave, Orrinsby, Pellingham, Quernside, Rushenden Vale,
    Selbourne Quay, Thornmere, Upper Wendle, Varnock, Wexmouth, Yarrowfield]
  room: [Bittern, Curlew, Dunlin, Fulmar, Goldcrest, Hoopoe, Jackdaw, Linnet, Nuthatch, Pipit, Redwing, Siskin,
    Twite, Wagtail, Whimbrel, Wryneck]
  day: [Monday, Tuesday, Wednesday, Thursday, Friday]
  month: [January, February, March, April, May, June, July, August, September, October, November, December]
  club: [book club, chess ladder, walking group, staff choir, film society, quiz team, photography circle,
    table tennis league, sketching group, knitting circle, cycling club, board game group]
  dish: [lentil soup, mushroom risotto, chickpea curry, leek tart, tomato gnocchi, bean chilli,
    spinach lasagne, squash stew, barley broth, vegetable pie, fried rice]
  cake: [lemon cake, carrot cake, ginger loaf, plum tart, banana bread, shortbread, poppy seed cake, flapjack]
  plant: [rubber plant, spider plant, peace lily, fern, monstera, jade plant, dracaena, weeping fig, pothos, begonia]
  lost: [scarf, water bottle, glasses case, cardigan, notebook, lunch box, bike helmet, woolly hat, tote bag, raincoat]
  colour: [green, grey, red, yellow, navy, brown, purple, black, teal, cream]
  supply: [whiteboard markers, envelopes, sticky note pads, binder clips, pencils, ring binders, glue sticks,
    highlighters, name badge holders, notepads]
  topic: [beekeeping, local history, map making, bird ringing, letterpress printing, urban trees, night photography,
    bell ringing, fossil hunting, paper marbling, dry stone walling, amateur astronomy, kite building, seed saving]
  feed: [newsletter archive, canteen menu page, photo gallery, events calendar, staff noticeboard, car share board,
    recipe wiki, library catalogue]
  word:
    - {text: crepuscular, sense: active at twilight}
    - {text: desultory, sense: lacking plan or enthusiasm}
    - {text: fungible, sense: interchangeable with others of its kind}
    - {text: laconic, sense: using very few words}
    - {text: liminal, sense: on a threshold between two states}
    - {text: otiose, sense: serving no purpose}
    - {text: pellucid, sense: perfectly clear}
    - {text: perfunctory, sense: done with the least effort}
    - {text: quotidian, sense: everyday}
    - {text: recondite, sense: known to very few}
    - {text: sedulous, sense: steadily hard-working}
    - {text: vestigial, sense: surviving only as a trace}
  typo:
    - {wrong: accomodation, right: accommodation}
    - {wrong: seperate, right: separate}
    - {wrong: occassion, right: occasion}
    - {wrong: recieve, right: receive}
    - {wrong: definately, right: definitely}
    - {wrong: calender, right: calendar}
    - {wrong: liason, right: liaison}
    - {wrong: questionaire, right: questionnaire}
  language:
    - {name: Finnish, thanks: kiitos, welcome: tervetuloa}
    - {name: Dutch, thanks: dank je wel, welcome: welkom}
    - {name: Swahili, thanks: asante, welcome: karibu}
    - {name: Welsh, thanks: diolch, welcome: croeso}
    - {name: Indonesian, thanks: terima kasih, welcome: selamat datang}
    - {name: Danish, thanks: tak, welcome: velkommen}
    - {name: Italian, thanks: grazie, welcome: benvenuti}
    - {name: Basque, thanks: eskerrik asko, welcome: ongi etorri}
  country:
    - {name: Slovenia, capital: Ljubljana}
    - {name: Uruguay, capital: Montevideo}
    - {name: Namibia, capital: Windhoek}
    - {name: Laos, capital: Vientiane}
    - {name: Bhutan, capital: Thimphu}
    - {name: Estonia, capital: Tallinn}
    - {name: Suriname, capital: Paramaribo}
    - {name: Botswana, capital: Gaborone}
    - {name: Oman, capital: Muscat}
    - {name: Fiji, capital: Suva}

exchanges:
  # Arithmetic and conversions
  - - "Side question from {person}: the {club} has {a=7..19} members and each has put in {b=4..15} for the kitty. What does that come to?"
    - "{a} members at {b} each comes to {a*b} in the {club} kitty."
    - "They spent {c=9..25} of it on {cake}, apparently. Does {person} have to itemise that?"
    - "For a kitty that size one line is plenty: the date, \"{cake}\" and {c}. Keeping the receipt with it makes the year-end tally easier."
  - - "How many minutes is {a=3..40} hours? It's for {person}'s puzzle."
    - "{a} hours is {a*60} minutes, {if that helps|if that is any use to|which may please} {person}."
  - - "{person} is scaling a {dish} recipe up by {a=2..6} for the shared lunch. The original takes {b=2..5} onions and {c=15..45}0 ml of stock."
    - "Multiplied by {a}, that is {a*b} onions and {a*c}0 ml of stock. Salt and spices rarely scale evenly, so {person} may want to add those gradually and taste."
    - "Will the {dish} take {a} times as long to cook too, or can {person} start at the usual time?"
    - "Nowhere near {a} times. A bigger pan is slower to come up to heat, which might add {d=10..20} minutes, but after that the {dish} cooks at much the same pace."
  - - "The step challenge totals came in: {person} did {a=61..89} thousand this week and {person2} did {b=35..59} thousand. One line for the noticeboard?"
    - "\"{person} tops the week with {a} thousand steps, {a-b} thousand clear of {person2}. Between them they managed {a+b} thousand.\""
  - - "We have {a=4..12} rows of {b=6..14} chairs out for the lunchtime talk on {topic}. How many seats is that?"
    - "That is {a*b} seats. The sign-up sheet for the {topic} talk has {c=14..23} names on it, so there is room for people who just turn up."
  - - "{person} is {a=40..190} pages into a {b=240..520}-page novel for the book club. How far to go?"
    - "{b-a} pages to go. At a chapter or two an evening, {person} has a few weeks of reading there."
  - - "What's {a=12..98} times {b=3..9}? {person} and I got different answers."
    - "{a} times {b} is {a*b}."
  - - "Is {a=3..30} weeks more or less than {b=215..300} days? {person} is comparing two evening courses."
    - "Less. {a} weeks is {a*7} days, so the {b}-day course runs longer."
  - - "The raffle at the {town} fete sold {a=120..260} tickets in the morning and {b=70..190} after lunch. {person} wants the total for the thank-you post."
    - "{a+b} tickets in all. For the post: \"Thank you, {town}! You bought {a+b} raffle tickets, and we ran out of biscuits long before we ran out of visitors.\""
    - "{person} says the biscuits held out, it was the {cake}."
    - "Then: \"Thank you, {town}! You bought {a+b} raffle tickets and ate every crumb of the {cake}.\""
  - - "A poster for the {club} is {a=21..60} cm wide and the board is {b=90..150} cm. How much is left over?"
    - "{b-a} cm is left beside the {club} poster, or half of that on each side if it is centred."

  # Looking things up
  - - "What's the canteen serving on {day}? {person} is asking."
    - "The menu for {day} lists {dish} and {dish2}, with {cake} for afterwards."
    - "Is the {dish} the one {person} liked last time?"
    - "I have no note of what {person} thought of it. In the canteen's own poll the {dish} got {a=18..60} votes, which put it near the top."
  - - "Has anyone handed in a {colour} {lost}? {person} thinks it was left in the {room} room."
    - "The lost property list has a {colour} {lost}, found on {day} on the windowsill in the {room} room. It is in the box behind reception."
    - "That's the one, {person} has the {lost} back. Anything else interesting in that box?"
    - "There is a {colour2} {lost2}, {a=3..9} umbrellas and a single glove that has been there since {month}."
  - - "What's the weather doing in {town} at the weekend? {person} has a picnic in mind."
    - "The {town} forecast shows {a=14..23} degrees and bright spells on Saturday, then {a-3} degrees with showers on Sunday. Saturday looks the better picnic day."
  - - "When does the public library in {town} close on {day}s?"
    - "The {town} library is listed as open until {a=5..8} pm on {day}s. There is a returns slot by the side door outside those hours."
  - - "How long is the bus ride from {town} to {town2}? {person}'s cousin is visiting."
    - "About {a=25..55} minutes on the number {b=11..89}, which leaves {town} twice an hour. The train to {town2} takes {a-12} minutes, though the station is a fair walk from the centre."
    - "The cousin has a big suitcase, so probably the {b} bus. Does it stop near the middle of {town2}?"
    - "Yes, the {b} finishes in the market square in {town2}, and the buses on that route have a luggage rack by the front door."
  - - "Is anyone in the {room} room at {a=2..4} on {day}? The {club} fancied it."
    - "The calendar shows the {room} room free from {a} to {a+1} on {day}. It seats {b=8..20}, which is ample for the {club}."
  - - "Who gave that lunchtime talk about {topic} back in {month}?"
    - "That was {person}, in the {room} room. The slides on {topic} are in the talks folder, {a=14..48} of them, mostly photographs."
    - "Was {person}'s talk recorded? {person2} missed it."
    - "Only the audio, about {b=25..50} minutes of it. {person2} can follow it well enough with the slides open alongside."
  - - "Is the {town} swimming pool open again? {person} heard it was."
    - "Yes, the {town} pool reopened in {month} after its retiling, with {a=4..8} lanes."
  - - "Any car shares from {town} on the board? Asking for {person}."
    - "There is one: {person2} drives in from {town} on {day}s and has {a=2..3} spare seats. The post mentions a dog who sometimes comes along."
  - - "How did the quiz team get on in {town} on {day} night?"
    - "They came {second|third|fourth|fifth} out of {a=9..18} with {b=48..79} points. According to the write-up, {person} carried the music round and nobody knew a thing about {topic}."
    - "Ha. How far behind the winners did {b} points leave them?"
    - "The winners had {c=80..94}, so the margin was {c-b}. They were a team of retired teachers from {town2}."
  - - "Where do the spare {supply} live? {person} can't find any."
    - "The stationery list puts the {supply} on the {top|middle|bottom} shelf of the cupboard outside the {room} room. There were {a=6..40} at the last count."
  - - "What is the film society showing in {month}? {person} lost the flyer."
    - "A documentary about {topic}, {a=72..118} minutes long, in the {room} room. {person2} is giving a short introduction."

  # Tool output and housekeeping
  - - "[link checker] {feed}: {a=140..900} links scanned, {b=2..9} broken. What am I looking at?"
    - "A routine scan of the {feed}. {a-b} links work, and the other {b} point at outside pages that no longer exist. That is ordinary wear for a site of its age."
    - "Would anyone reading the {feed} notice those {b}?"
    - "Hardly. All {b} are in posts from before last {month}, and together those had {c=3..30} views in the past year."
  - - "[printer, {room} corridor] toner {a=22..60}%, tray 2 empty, {b=1100..9800} pages this month. Is it broken?"
    - "No, the printer on the {room} corridor is just out of paper in tray 2. Tray 1 still feeds, and {a}% toner is good for several weeks."
  - - "Can you see how big the {club}'s shared folder has got? {person} says it takes ages to open."
    - "It holds {a=900..4800} files and {b=14..38} GB. {c=8..12} GB of that is video from the trip to {town}, and drawing the thumbnails is what makes it slow."
    - "So without the {town} videos the {club} would be at what?"
    - "{b-c} GB. Switching that folder to list view would also speed it up for {person}, with nothing removed."
  - - "[uptime digest] {feed}: {a=4..19} minutes unavailable on {day}, otherwise fine. Anything in that?"
    - "Nothing much. The {a} minutes match the host's own restart in the early hours of {day}, and the {feed} had no visitors at the time."
  - - "{person} forwarded a mail from a \"prize office\" in {town} saying we have won {a=2..9} tablets. Real?"
    - "It looks like junk. The sender's address has nothing to do with {town}, the greeting has no name in it, and it asks for a delivery fee for the {a} tablets. {person} was right to wonder."
  - - "The visitor figures for the {feed} are {a=410..880} this month against {b=190..390} last month. Why the jump?"
    - "Nearly all of the extra {a-b} visits came on a single {day}, when the {town} community page linked to a post about {topic}. The other days look like any other month."
    - "Nice. Who wrote the {topic} post that {town} liked so much?"
    - "{person} did, with photographs by {person2}. It has collected {c=5..28} comments, all friendly."
  - - "[sensor] {room} room: {a=19..23} C, humidity {b=38..55}%. {person} says it feels stuffy."
    - "Both readings are comfortable, so the stuffiness is more likely stale air. The {room} room had {c=6..14} people in it for most of the morning with the door shut."
  - - "[photo sync] {a=60..480} uploaded, {b=3..24} skipped as duplicates. Did {person} lose any pictures?"
    - "No. The {b} skipped ones were already in the album, so all {a+b} of {person}'s pictures are there."
  - - "The {club} mailing list bounced {a=2..6} messages out of {b=30..90}. Do you know why?"
    - "All {a} went to old addresses of people who have since left. The other {b-a} members of the {club} list got theirs."
  - - "The screen in the {room} room says \"no signal\" and {person} is standing there with a laptop."
    - "The screen in the {room} room is often left on the wrong input. The source button on its right-hand edge cycles through them, and {person}'s cable will be on HDMI {a=1..3}."
    - "HDMI {a} did it. Now {person}'s sound is coming out of the laptop, though."
    - "That is the laptop's output setting. In its sound menu {person} will find the screen listed as \"{room} display\"."
    - "All working, and {person} says thanks. The slides are about {topic}, of all things."
    - "Glad it is sorted. The talk on {topic2} drew a decent crowd last time, so {person} may well fill the room."
  - - "[calendar] {person} declined \"{club} social\". Was there a reason?"
    - "The reply says {person} is away in {town} that {day}. {a=6..17} others are going."
  - - "[poll closed] mug colour: {colour} {a=21..44}, {colour2} {b=6..19}. Summary please."
    - "Of {a+b} votes on the mugs, {colour} took {a} and beat {colour2} by {a-b}."
  - - "Why does the search on the {feed} find nothing for \"{typo.wrong}\"? {person} swears the page exists."
    - "The search on the {feed} only matches exact spellings, and the word is \"{typo.right}\". Spelt that way it brings up {a=2..11} pages."

  # Spreadsheets and small technical help
  - - "{person} has the {club} attendance in column B, rows 2 to {a=20..95}, as Y or N. How do you count the Ys?"
    - "=COUNTIF(B2:B{a},\"Y\") counts them. It is not case sensitive, so any lower-case ones {person} typed are included."
    - "It gives {b=9..17}, and {person} expected {b+2}."
    - "Two cells probably have a space after the Y. =SUMPRODUCT(--(TRIM(B2:B{a})=\"Y\")) strips those and should give {person} the {b+2}."
  - - "How do I keep the heading row in view while scrolling? The {club} sheet is {a=120..700} rows long."
    - "Under View there is a Freeze option, and freezing the top row pins the headings while the other {a-1} rows of the {club} sheet scroll beneath."
  - - "{person}'s holiday photos from {town} sort as 1, 10, 11, 2 and so on. There are {a=30..99} of them. What's going on?"
    - "The names are being sorted as text, one character at a time, so 10 lands before 2. With a leading zero, 01 to {a}, the {town} photos fall into order. Sorting by date taken works as well."
  - - "A scan of the {club} programme is {a=18..60} MB and too big to email. It's only {b=4..12} pages."
    - "{a} MB for {b} pages suggests full colour at a very high resolution. Greyscale at 150 dpi is fine for reading and would bring the {club} programme down to a megabyte or two."
    - "Down to {c=2..3} MB and sent to {person}. The cover looks a bit dull in grey."
    - "The cover alone could be scanned in colour and joined to the other {b-1} pages. That would only add about a megabyte to what {person} got."
  - - "Mean or median for the fun run times? {person} stopped for {cake} halfway and took {a=95..140} minutes."
    - "The median. One time of {a} minutes drags the mean up a long way, while the median still describes a typical runner, however long {person} spent on the {cake}."
  - - "PNG or JPEG for the {club} logo? {person} has both."
    - "PNG suits the {club} logo, as flat colours and lettering stay crisp. {person}'s JPEG will blur at the edges."
  - - "{person} typed 3/4 into the {dish} recipe sheet and it turned into a date."
    - "Spreadsheets guess that anything with a slash is a date. If {person} types 0 3/4 it is read as a fraction, which is what the {dish} recipe wants."
  - - "In Python, how would {person} pick {a=2..6} raffle winners from a list of {b=40..200} names with no repeats?"
    - "random.sample(names, {a}) does that. Each of the {b} names has the same chance, and none can come up twice."
    - "{person} asks what happens if somebody bought {c=2..5} tickets."
    - "Their name can go in the list {c} times, which gives them {c} chances. They could then win more than one of the {a} prizes, just as with paper tickets."

  # Wording
  - - "Could you give me a line for {person}'s card? It's {a=5..25} years here this {month}."
    - "\"{a} years, {person}, and you still know where everything is. Thank you for all of it.\""
    - "A bit warmer? {person} also started the {club}."
    - "\"{person}, thank you for {a} years of good sense and good company, and for giving us the {club}. The place is kinder with you in it.\""
  - - "What does \"{word.text}\" mean? {person} used it about the {club}."
    - "The word \"{word.text}\" means {word.sense}. Whether that is fair to the {club} is between them and {person}."
  - - "Proofread for {person}, please: \"See the {feed} for the word on {typo.wrong}.\""
    - "One slip in {person}'s line about the {feed}: \"{typo.wrong}\" is spelt \"{typo.right}\". The rest is fine."
  - - "{person} has a pen friend coming who speaks {language.name}. How do you say welcome?"
    - "In {language.name} it is \"{language.welcome}\". It would look good on a card at {person}'s door."
    - "And thank you in {language.name}? They're bringing {cake}."
    - "That is \"{language.thanks}\". Said with a mouthful of {cake}, it will be understood all the same."
  - - "I need a title for {person}'s newsletter piece on {topic}. It's about {a=4..9}00 words and fairly light."
    - "Three to choose from: \"A beginner's year of {topic}\", \"What {topic} taught me about patience\" and \"{person} tries {topic}\"."
    - "{person} likes the second. A one-line teaser to go under it?"
    - "\"It looked like a quiet way to spend a {day} evening. {person} explains how {topic} took over the spare room.\""
  - - "Shorten this for me: \"We would like to let everybody know that the {club} met in {town} and that a total of {a=8..30} people came along.\""
    - "\"{a} people came to the {club} meeting in {town}.\""
  - - "Is it \"fewer than {a=10..60} {supply}\" or \"less than\"? {person} corrected me."
    - "\"Fewer than {a} {supply}\" is the traditional form, since they can be counted. Plenty of good writers use \"less\" there, so {person} wins only narrowly."
  - - "Caption for a photo of {person} holding an enormous marrow at the {town} show? It weighed {a=9..31} kilos."
    - "\"{person} (left) and {a} kilos of marrow (everywhere else) at the {town} show.\""
  - - "{person} wants a polite way to say no to joining the {club}."
    - "\"Thank you for thinking of me. My {day}s are full at the moment, but I hope the {club} has a great season.\""
  - - "Boil this down, it's from the {town} residents' bulletin: the footbridge was repainted {colour} over {a=3..9} weeks by {b=8..26} volunteers, the paint was donated, and it rained at the reopening."
    - "{b} volunteers spent {a} weeks turning the {town} footbridge {colour} with donated paint, then reopened it in the rain."
  - - "{person} is off to {town} for {a=4..14} days and wants an away message that isn't dull."
    - "\"I am in {town} for {a} days, looking at things that are not screens. I will answer when I am back. {person}\""
  - - "Another word for \"nice\"? {person} has used it {a=4..12} times in a review of the {dish}."
    - "For {dish}, {person} could try comforting, well seasoned, fresh or generous. Naming one thing that was good about it does more than any of them."

  # Around the building
  - - "The {plant} in the {room} room has yellow leaves. {person} has been watering it every day."
    - "Daily watering is the likely cause, as a {plant} dislikes sitting in wet soil. Letting the top few centimetres dry out between drinks usually brings it round, though the leaves {person} has seen turn will not go green again."
    - "There was water standing in the saucer, {person} says. Is the {plant} done for?"
    - "Probably not. If the stems are firm, a {plant} tends to put out new growth within {a=3..6} weeks of drying off."
  - - "The kettle by the {room} room is full of scale again. {person} has some white vinegar."
    - "That will do it: half vinegar and half water, left for {a=30..55} minutes, then rinsed and boiled once with fresh water so that {person}'s tea does not taste of it."
  - - "Somebody used permanent marker on the {room} room whiteboard. It's a drawing of {person}'s cat."
    - "Scribbling over it with a dry-wipe pen and wiping straight away usually lifts it. {person} might like a photo of the cat before the {room} room loses it."
  - - "There's a small {brown|grey|speckled} bird nesting above the bike shed, and {person} has counted {a=3..6} chicks. How long until they fly?"
    - "Small garden birds mostly fledge two to three weeks after hatching. {person} may see the {a} of them hopping about on the ground for a few days first, which is normal."
  - - "{person} brought in {cake}. It's in the kitchen by the {room} room, if you were wondering."
    - "Kind of {person}. I will have to take everyone's word for the {cake}."
  - - "The charity book table took {a=60..140} in {month} and {b=20..55} the month before. {person} wonders what changed."
    - "Takings rose by {a-b}. {month} was when {person2} donated {c=3..8} boxes of crime novels, and the tally sheet shows those going first."
    - "Any of {person2}'s {c} boxes left?"
    - "About {d=5..19} books from them, along with a guide to {topic} that has been on the table since it opened."
  - - "{person}'s bike has a slow puncture and it's {a=3..12} km home to {town}. Rideable?"
    - "If the tyre holds for an hour or so, pumping it up just before leaving should get {person} the {a} km to {town}. There is a track pump in the bike shed."
  - - "The jigsaw in the break area has {a=5..20}00 pieces and {person} reckons {b=2..7} are missing. It's a view of {town}."
    - "Missing pieces mostly turn up under the box lid or the nearest chair. If these {b} do not, {town} will just have a little less sky."
  - - "Why does the {room} room echo so much? The {club} can barely hear each other."
    - "The {room} room has a hard floor and a glass wall, so sound keeps bouncing. The {club} would find the {room2} room easier, as it has carpet and bookshelves."
    - "{person} tried the {room2} room and says it's far better, just colder."
    - "That fits. The {room2} room faces north and tends to sit {a=2..4} degrees below the {room} room."
  - - "The window cleaners waved at {person} on floor {a=2..7} and got a fright when everyone waved back."
    - "Floor {a} is probably the best audience they have had all week, thanks to {person}."

  # Small talk
  - - "Crossword help for {person}: the capital of {country.name}?"
    - "{person} wants {country.capital}."
  - - "Settle something. {person} says tomatoes are a fruit and {person2} says vegetable."
    - "{person} has the botany and {person2} has the kitchen, so both can claim it."
  - - "{person} is thinking of taking up {topic}. Is it an expensive hobby?"
    - "It need not be. Most people get into {topic} through a local group and borrow what they need at first. There is one in {town} that meets on {day} evenings."
    - "{town} is only {a=10..35} minutes from {person}'s place. Do they take complete beginners?"
    - "Their page says so, and that the first {b=2..4} visits are free. {person2} went last {month} and could say what it was like."
  - - "Morning! Traffic through {town} was awful, {a=35..80} minutes."
    - "Good morning. {a} minutes is a lot of {town} for one day."
  - - "Icebreaker idea for {a=6..20} people at the {club}? Nothing embarrassing, {person} says."
    - "Each person names the best thing they ate this month and where. With {a} people it takes about {a+3} minutes, and {person} ends up with a list of places to try."
  - - "{person} beat {person2} at chess in {a=19..58} moves."
    - "Well played, {person}. I expect {person2} wants a rematch."
  - - "What could {person} do with {a=5..14} very ripe bananas?"
    - "Banana bread takes three, and {person} can peel and freeze the other {a-3} for smoothies."
  - - "Thanks from {person} for the {topic} link."
    - "{Glad it helped|A pleasure|Any time|Happy to help}, tell {person}."
  - - "{person} ran {a=5..21} km on {day}!"
    - "{a} km! Good for {person}."

  # Longer pieces of work, each finished within the exchange
  - - "Here is the export from the staff survey on the canteen. {a=120..190} replies: {b=60..85} satisfied, {c=15..30} dissatisfied, the rest neutral. The free-text answers mostly mention the queue, the {dish} and the price of coffee. {person} would like a paragraph for the newsletter."
    - "\"Thank you to the {a} of you who told us about the canteen. {b} are happy with it and {c} are not. The queue came up more than anything else, followed by the price of coffee. The {dish} divided opinion so evenly that we are treating it as a matter of personal conscience.\""
    - "{person} loves it but wonders whether {a} replies is enough to mean anything."
    - "It is a fair picture of the people who eat there and cared to answer. Those who gave up on the canteen long ago probably skipped the survey too, so the {b} against {c} is likely a little kinder than the building as a whole would be."
  - - "The little script that builds the {club} rota fell over:\n\n  File \"rota.py\", line {a=12..88}, in load\n    name, phone = row\nValueError: too many values to unpack (expected 2)\n\n{person} says nothing changed."
    - "Line {a} expects two fields in each row and has met a row with more. When the code has not changed it is usually the data: a name with a comma in it, or a stray note typed into a third column of the {club} sheet."
    - "Found it. Row {b=5..40} says \"{person2}, the tall one\"."
    - "That comma makes three fields out of row {b}. Python's csv module copes with quoted commas where a plain split does not, so {person2} can stay tall."
    - "It runs now, and printed {c=8..26} weeks of rota for the {club}."
    - "Good. {c} weeks matches the number of dates in the sheet, so nothing was dropped on the way to {person}."
  - - "Could you tidy these notes from the {club} meeting? \"{a=6..15} there. {person} late, bus. talked about summer outing, {town} last yr was good but rained. {person2} showed photos. kitty healthy. {cake} v good. ended {b=7..9}ish\""
    - "\"{a} members attended, {person} joining part-way through. The group looked back on last year's outing to {town}, which was enjoyed in spite of the rain, and {person2} showed photographs of it. Funds are healthy. Thanks were recorded for the {cake}. The meeting closed at about {b} pm.\""
  - - "{person} is choosing a secondhand camera for {topic}. One is {a=210..340} with {b=4..12} thousand shots on the counter, the other is {c=120..190} with {d=60..95} thousand. Same model, both from a shop in {town}. Thoughts?"
    - "The difference is {a-c} for {d-b} thousand fewer shots. Shutters on that class of camera are commonly rated for around a hundred thousand, so the cheaper one is well into its life, while the dearer one is barely run in. For occasional use either would last {person} years."
    - "{person} went for the {c} one and spent the difference on a tripod."
    - "A sound trade. A steady camera will do more for pictures of {topic} than a young shutter would, and {person} can keep the tripod through several cameras."
  - - "I ran this on the {feed} database and got {a=300..900} rows, but there are only {b=80..220} posts:\n\nSELECT p.title FROM posts p JOIN tags t ON t.post_id = p.id;\n\nWhere do the extras come from?"
    - "The join gives one row for each pairing of a post with a tag, so a post with four tags appears four times. {a} is really the number of tags in use across the {feed}. SELECT DISTINCT p.id, p.title collapses them."
    - "With DISTINCT I get {b-7}, which still isn't {b}."
    - "The missing seven have no tags at all, so an inner join leaves them out. A LEFT JOIN keeps them and brings the count to {b}."
  - - "There's a long thread on the noticeboard about the bike shed, {a=25..70} replies. I can't face it. What's the gist?"
    - "{person} opened by saying the shed is full by nine. {person2} pointed out that {b=4..11} of the bikes have not moved since {month} and have flat tyres. Most of the remaining replies are about whether a scooter counts as a bike. It ended amicably when {person3} recognised two of the abandoned ones as their own and wheeled them home."
  - - "{person} has transcribed an interview with a retired lock keeper from {town} for the local history page. It's {a=3..8} thousand words, with all the ums left in. Is it all right to cut those?"
    - "For a general readership, yes. Oral historians commonly keep one exact transcript for the archive and publish a lightly edited one, with a line saying so. Dialect words and the odd unfinished sentence are worth leaving, since they are what make it sound like {town} and not like {person}."
    - "There's also a bit at minute {b=12..48} that {person} can't make out at all."
    - "The usual thing is \"[unclear]\" with the time, {b}:00, beside it. Someone from {town} may well recognise it at once, as such gaps often turn out to be place names."
  - - "The solar panels on the {town} village hall made {a=310..520} kWh last month and the hall used {b=180..290}. {person} is on the committee and asks why there was still a bill."
    - "The totals hide the timing. The panels produce around midday, and the hall is mostly used in the evening, when it draws from the grid like anywhere else. The {a-b} kWh surplus, and a good deal more besides, was exported at a lower rate than {town} pays to buy it back after dark. There is a standing charge on top."
  - - "[build] {feed} preview: finished in {a=40..95}s, {b=2..9} warnings, 0 errors\n  warn: image larger than 2 MB (x{b})\n  info: {c=110..640} pages written\n{person} saw the word warn and got nervous."
    - "The build succeeded and all {c} pages of the {feed} are there. The {b} warnings are only about large pictures, which make those pages slower to load on a phone. Nothing is broken, so {person} can relax."
    - "Out of curiosity, which is the biggest of the {b} on the {feed}?"
    - "A {d=9..24} MB panorama of {town} harbour, taken by {person2}. It is displayed about as wide as a postcard."
  - - "Can you explain to {person}, without jargon, why the wifi is fine in the {room} room and hopeless in the {room2} room when they're only {a=8..20} metres apart?"
    - "Wifi behaves a bit like light from a lamp: distance dims it, but what stands in the way matters more. Between the transmitter and the {room} room there is only plasterboard. The {room2} room is behind the lift shaft, which is concrete and steel, so {person} is sitting in its shadow."
    - "{person} says that explains why it works by the window in the {room2} room."
    - "Yes, from that corner of the {room2} room the signal just clears the edge of the shaft. {person} has found the sunny spot."
  - - "{person} wants a chart of how many came to each lunchtime talk. There were {a=9..16} talks, the smallest drew {b=5..12} and the biggest, on {topic}, drew {c=38..70}. The first attempt was a pie."
    - "With {a} slices a pie is hard to read, and the talks are not really shares of one whole. Horizontal bars sorted by size leave room for the titles, and the spread from {b} to {c} will be plain at a glance."
    - "Much better, {person} says. The {topic} bar sticks out a mile."
    - "It deserves to. That talk drew {c-b} more people than the smallest, though the calendar shows it was also the one with free {cake}."
  - - "We got this review of the open day: \"Friendly people and a fascinating stall on {topic}, but we drove round {town} for {a=15..40} minutes looking for the entrance.\" Could you draft a reply for {person}?"
    - "\"Thank you for coming, and for persevering. You are quite right about the entrance, and we are sorry about your {a}-minute tour of {town}. The people on the {topic} stall were delighted to be mentioned. With best wishes, {person}\""
  - - "{person} found a box of {a=150..600} slides from a grandparent's trips, mostly around {town}, and they've gone a bit pink. Can anything be done?"
    - "Quite a lot. The pink comes from one of the dyes fading faster than the others, and most scanning software has a colour restoration setting that rebalances it. At a couple of minutes each, {a} slides is a winter's worth of evenings, so people in {person}'s position often pick out their favourites on a light box first."
    - "Some have writing on the mounts, like \"{town}, {month}, windy\"."
    - "Those captions are half the value. Photographing each mount along with its scan keeps \"{month}, windy\" attached to the right picture of {town}."
  - - "Two versions of the {club} members' list have been going round. {person}'s has {a=41..60} names and {person2}'s has {b=30..39}. Can you tell how they differ?"
    - "Everyone on {person2}'s list is also on {person}'s. The other {a-b} all joined after {month}, which is when the shorter copy was last saved. There are no conflicting details, apart from one surname that has gained a hyphen."
  - - "The allotment society in {town} sent {person} a soil test: pH 5.{a=2..8}, organic matter {b=4..9}%, phosphorus adequate, potassium low. What does that say in plain words?"
    - "The soil is on the acid side and reasonably rich. At pH 5.{a}, potatoes, rhubarb and blueberries will be content, while cabbages and their relatives will sulk. Low potassium tends to show as poor fruiting. Gardeners around {town} often use wood ash, which happens to help with both."
    - "That would explain {person}'s sprouts. {c=6..18} plants and barely a bowlful."
    - "It very likely would. Sprouts also dislike loose ground and wind, so those {c} plants of {person}'s may have had several grievances at once."
  - - "{person} has to speak for {a=3..7} minutes at {person2}'s leaving lunch and has written {b=11..16}00 words. Too long?"
    - "People speak at about 130 words a minute, and slower when there is laughter, so {a} minutes holds roughly {a*130} words. {person} is well over. One good story about {person2} told properly usually goes down better than five in summary."
    - "{person} kept the one about {person2} getting locked in the {room} room."
    - "A good choice, particularly if anyone at the lunch was on the other side of the {room} room door at the time. {person2} will have seen it coming."
