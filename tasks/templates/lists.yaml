# The values that every template can draw on, users' own included. Model-authored; the people and firms are invented.
# Any edit here changes the generated tasks of every study.
lists:
  name: [Alice, Amir, Bianca, Boris, Carmen, Chloe, Daniel, Diego, Elena, Emma, Farid, Felix, Greta, Hassan, Helen,
    Igor, Irene, Jamal, Julia, Karim, Kenji, Laura, Leon, Lucia, Marco, Maya, Nadia, Nikhil, Olga, Omar, Oscar, Pablo,
    Priya, Rachel, Ravi, Rosa, Samir, Sofia, Stefan, Tariq, Tessa, Thomas, Ursula, Victor, Wanda, Yusuf, Yvonne, Zara]
  firm: [Ashgrove, Barlow, Calder, Denholm, Everly, Fairbank, Garrick, Halden, Ingram, Jarrow, Kendrick, Lockwood,
    Merrick, Norcross, Oakley, Prescott, Radley, Stanton, Thornton, Upton, Verity, Whitlock, Yardley, Zeller]
  city: [Antwerp, Basel, Bergen, Bilbao, Bristol, Calgary, Denver, Dresden, Durban, Geneva, Ghent, Glasgow, Hamburg,
    Leeds, Lyon, Milan, Munich, Naples, Osaka, Perth, Porto, Seville, Toronto, Turin, Utrecht, Valencia]
  hall: [Alder, Aspen, Birch, Cedar, Cypress, Elm, Hazel, Juniper, Larch, Linden, Maple, Poplar, Rowan, Spruce, Walnut,
    Willow]
  word: [anchor, badger, basket, candle, canyon, comet, dolphin, falcon, glacier, hammer, helmet, jungle, lantern,
    lizard, magnet, meadow, otter, pepper, pirate, rocket, saddle, tiger, trumpet, tulip, velvet, violin, walrus, zebra]
  colour: [blue, green, orange, pink, purple, red, silver, yellow, brown, gold]
  day: [Monday, Tuesday, Wednesday, Thursday, Friday, Saturday, Sunday]
  month: [January, February, April, June, July, August, September, October, November, December]
  time: ["7:10", "7:25", "7:40", "7:55", "8:05", "8:20", "8:35", "8:50", "9:10", "9:25", "9:40", "9:55", "10:05",
    "10:20", "10:35", "10:50", "11:10", "11:25", "11:40", "11:55"]
  code: 2100..9899
  num: 102..989
  qty: 32..98
