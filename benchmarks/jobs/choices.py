"""Two decisions on papers that fit any window."""

from .job import Job
from .key import Key


def wedding(rng):
    cancelling = 0.30 * 13_000 - 2_500
    larchfield = 3_800 + (90 * 72 + 6 * 30) * 1.05 + 88 * 20 - 2_500
    exchange = 1_150 + (92 * 55 + 4 * 20 + 660) * 1.2 + 88 * 11 + cancelling
    bellwether = (6_900 + 20 * 85 + 6 * 25) * 1.1 + cancelling
    key = Key(
        [f"{larchfield:.0f}", f"{exchange:.0f}", f"{bellwether:.0f}"],
        choice="Larchfield",
        others=["Corn Exchange", "Bellwether"],
    )
    files = {
        "where-we-are.md": """# Where we are, 15 March

Written by Ines, so that Callum and I stop having the same conversation.

The ceremony is at the register office at noon on Saturday 12 September. That cannot move: his brother has booked flights from Wellington. The only thing in doubt is the reception.

We booked Larchfield Barn last June and were happy until the new owners' letter came. Since then we have looked at everywhere within ten miles that is free on the day, which turns out to be two places, the Corn Exchange and the Bellwether Hotel. We liked both. All three have level access for Nana, a dance floor and a licence until midnight, and we would honestly enjoy any of them.

So we have agreed that it comes down to money. Whatever leaves us least to pay from now on is what we do, since every pound comes out of the flat deposit. We will not move just to make a point, and we will not stay just because we have paid something.

What we are pricing is the room, the meal, and the drinks for the arrival, the table and the toast. After that people buy their own. The band, flowers, cake and photographer are booked and cost the same anywhere, and they are bringing their own suppers. A damage deposit that we get back does not count, as Dad will put it on his card.

Nothing has been signed or cancelled yet, and nobody is to send anything until we have been through it all together on Wednesday the 18th.
""",
        "guest-list.md": """# Guest list, as of 8 March

Everyone has now replied. The two of us are not in the table, and we do intend to eat. Ages are as they will be on the day.

| Who | Adults invited | Adults coming | Ages of children coming |
| --- | ---: | ---: | --- |
| Ines's family | 27 | 24 | 2, 6, 9, 13 |
| Callum's family | 23 | 21 | 4, 11, 15 |
| University | 20 | 18 | 1 |
| Work | 14 | 12 | none |
| Neighbours and choir | 14 | 13 | 7, 12 |

There is no separate evening list. Seven are vegetarian and one is coeliac, and all three kitchens say that this makes no difference to the price. Keep Uncle Rui away from the microphone. The two little ones will need high chairs.
""",
        "larchfield-contract.md": """# Larchfield Barn: booking agreement

Made on 20 June 2025 with Ines Carvalho and Callum Drewitt, for Saturday 12 September 2026. All prices include VAT and service.

## Estimate at booking
| | |
| --- | ---: |
| Hire of the barn and orchard | £3,800 |
| Adult meal, 100 at £72 | £7,200 |
| Drinks, 100 at £20 | £2,000 |
| Total estimate | £13,000 |

## Terms
1. **Numbers.** You pay for the final numbers that you give us 21 days before the event, subject to a minimum of 80 adult meals. The barn seats 120.
2. **Children.** Those under 3 eat free. A child's meal, for ages 3 to 12 inclusive, is £30. Anyone older has the adult meal.
3. **Drinks.** The drinks charge is made for each person aged 18 or over, and covers arrival, table wine and the toast. Squash and juice for the others are free.
4. **Payment.** A deposit of £1,500 is due on booking, and an instalment of £1,000 by 31 January 2026. Both count towards the final bill, of which the rest is due 14 days before the event.
5. **Damage.** We hold £300 on a card, and release it in the week after the event.
6. **Prices.** Hire and drinks are fixed. We may raise the price of meals once, by written notice, but by no more than 5%. A notice of a larger rise takes effect as a rise of 5%, and gives no right to cancel without charge.
7. **Cancellation.** You may cancel in writing. The charge depends on the day we receive your notice, as below. All that you have paid is set against it, and any difference is paid or refunded within 14 days. The charge is due whether or not we let the date again.
8. **Successors.** This agreement binds any later owner of the barn.

| Days before the event | Charge |
| --- | --- |
| More than 180 | The deposit |
| 91 to 180 | 30% of the total estimate at booking |
| 90 or fewer | 70% of the total estimate at booking |
""",
        "larchfield-letter.txt": """Tarn Hospitality, at Larchfield Barn
24 February 2026

Dear couples,

As you may have heard, Mr and Mrs Ollerton have retired, and we took over the barn at the start of the month. Chef Dominika and all the staff are staying, and every date in the diary is safe. Over the spring we shall be resurfacing the car park and putting new lights in the orchard.

We have had to look hard at our costs. Food and wages have both gone up a great deal since the menus were last priced, and we are not willing to lower the standard. Please take this letter as notice that, for events from 1 June, the price of all meals, for adults and children, rises by 20%. Saturday hire for new bookings will be £4,400.

We know that this is unwelcome, and would be glad to talk about simpler menus for events in 2027. Tastings resume in April.

With best wishes,
Gideon Marlowe-Tate, director
""",
        "corn-exchange.md": """# The Corn Exchange, Market Square: hire for celebrations

The town's finest room, built in 1858, with a glass roof and a sprung floor. It seats 140 at round tables. We are run by a trust, and every booking helps to keep the rain out.

| Ten in the morning until midnight | Standard | Residents of the borough |
| --- | ---: | ---: |
| Monday to Thursday | £700 | £560 |
| Friday or Sunday | £950 | £760 |
| Saturday | £1,150 | £920 |

No VAT is charged on hire. Tables, chairs, cleaning and a caretaker are included. We take a damage deposit of £500, returned within ten days.

Food must come from our approved caterer, Sorrel & Salt, whom you pay direct. You may bring your own drinks for the reception and the meal, with no corkage. The trust runs a cash bar in the evening.

The residents' rate is for hirers who themselves pay council tax to the borough. It cannot be claimed through a relative or friend. Confetti must be of petals. There is no parking on the square on market days.
""",
        "caterer-quote.txt": """Sorrel & Salt
Quotation 0932, 11 March, good for 30 days
Carvalho and Drewitt, the Corn Exchange, 12 September

Thank you both for coming to the kitchen. This is for the menu that you tasted: bread and dips on the table, slow lamb or stuffed squash, and plum tart, with coffee to follow.

Full menu, for each person aged 10 or over: £55
Small plate, for ages 3 to 9: £20
Under 3: no charge
Staff, linen, crockery and glasses, for the day: £660

Our staff will chill and pour the drinks that you bring. We can add a cheese table at £6 a head, but I have noted that you do not want it. There is no minimum number and no service charge, and we do not expect tips.

A quarter is payable on booking and the rest a week before the day. All prices exclude VAT, which is added at 20%.

Temperance Oakes
""",
        "bellwether-offer.md": """# The Bellwether Hotel: your day by the river

12 March

Dear Ines and Callum,

I am holding the Weir Room for you for 12 September, until the end of this month. It seats 110 and opens on to the terrace.

Our Riverside package is **£6,900**. It covers the room, a three-course meal, and drinks on arrival, at table and for the toast, for 70 people at the adult rate, yourselves among them. A night in the bridal suite comes with our compliments.

Each further person aged 13 or over is £85, with wine or soft drinks as suits their age. Children of 3 to 12 are £25 each and do not take up places in the package. Babies and toddlers under 3 are our guests.

You asked about the banner on our website, "15% off late bookings for 2026". I enclose its conditions with the rest.

Warmly,
Perpetua Lisle, events manager

## Conditions
Prices include VAT. A service charge of 10% is added to the whole bill and is not optional. The late booking discount is for events within nine months of booking, held from Sunday to Friday. Guests' bedrooms are £130, paid by the guests. We take £1,000 on booking, which comes off the bill.
""",
        "visit-notes.txt": """Callum's notes from looking round, 7 March

Corn Exchange. The roof is astonishing, and it is four minutes on foot from the register office. Ramp at the side door, and a proper accessible loo. It echoes when empty, but the caretaker says that it is fine with people in. We would have to put up any decorations ourselves that morning, and Bia has volunteered. No garden, so photographs would be on the steps. He thought that the caterer was "about fifty a head", and told us to get it in writing.

Bellwether. Very smooth, and they gave us coffee. The terrace is lovely if it is dry. The carpet is a matter of opinion. There is only one wedding in the building at a time. Perpetua said that most couples of our size end up "somewhere around nine", and that she would write with the details. Handy for those who want to stay the night, though they would be paying for that themselves.

Drove home past the barn, and Ines went quiet. The orchard will have apples on it in September. It is also where we were sent a letter beginning "Dear couples".

Things I have checked. The band and the florist will go to any of the three for the same money. The invitations only say "reception to follow", so nothing needs reprinting. Everyone is driving or sharing lifts, so no coach. Our wedding insurance pays if a venue goes bust or burns down, but not for a change of mind or a rise in price.
""",
        "messages.txt": """Saved by Callum

30 January, Larchfield accounts: Thank you for your instalment of £1,000, received today. With your deposit of £1,500, your account is up to date.

9 March, Ines's sister Bia: I read the cancellation bit. You're over 180 days, so you'd only lose the deposit and they'd owe YOU a thousand. Get out! The Corn Exchange is about eight grand all in, and the barn will be nearly fifteen with their twenty per cent.

10 March, Callum's mum: We are in the borough even if you two aren't, so couldn't you get the cheap rate at the Corn Exchange through us? Also, has anyone asked Nana whether she wants the lamb?

12 March, Dunmow Wines: For fizz on arrival, wine on the tables and a toast, we can do a fixed £11 for each adult of 18 or over, with VAT and delivery to the Corn Exchange included. We'll throw in lemonade for the children.

13 March, Joss from university: So sorry, you two. Mari's been given her date and the baby is due on 10 September, so we must both pull out after saying yes. We'll be there in spirit.

14 March, Callum's colleague Anders: Might I bring someone, if I've met someone by then?

14 March, Callum to Anders: Sorry mate, list is closed.

16 March, Gideon Marlowe-Tate: Dear Mr Drewitt, thank you for your call. My letter went to everyone in the diary, and I had not appreciated that the Ollertons used a different form last summer. We shall of course keep to your agreement as it is written, and my letter stands as notice under it. I cannot go further and waive anything, either on price or on cancellation. I hope that you will stay with us.

17 March, Bia: Well?? Have you told the barn where to go yet?

17 March, Ines: Not yet. Deciding tomorrow.
""",
    }
    question = (
        "It is 18 March 2026. Where should we hold our wedding reception? For each of the three, give one total, "
        "to the pound, of all that we would still have to pay from today if we chose it."
    )
    guests = [
        {"name": "Wedding planner", "description": "Wants a day that runs smoothly for every guest."},
        {"name": "Consumer adviser", "description": "Wants the couple to know what they are bound to."},
        {"name": "Thrifty friend", "description": "Wants them to keep their savings for a home."},
    ]
    return Job("panel", question, files, key, ["Corn Exchange", "Larchfield", "Bellwether"], guests)


def pottery(rng):
    other = (57_410 - 48_210) + (10_830 - 30) - 100 * 90
    units, weekend, night = other + 130 * 90, 0.20 * other + 50 * 90, 0.10 * other
    sandpiper = weekend * 0.16 + (units - weekend) * 0.28 + 12 * 15
    ardent = units * 0.25 + 365 * 0.60
    noctua = night * 0.11 + (units - night) * 0.27 + 365 * 0.40
    key = Key(
        [f"{sandpiper:.0f}", f"{ardent:.0f}", f"{noctua:.0f}"],
        choice="Sandpiper",
        others=["Ardent", "Noctua"],
    )
    files = {
        "members-meeting.md": """# Slipway Pottery Co-operative: members' meeting, 4 November 2025

Present: Oona (chair), Bertrand, Keziah, Marguerite, Tam and Wen.

## Electricity
Our contract with Ardent ends on 31 December, and we can leave then without charge. Keziah has three offers for 2026. AGREED to take whichever will cost us least over the calendar year, given how we can really work. We reclaim the VAT, so she is to compare them without it.

For the forecast, AGREED to start from what we really used in the twelve months to 1 November. Everything but the kiln will be the same next year, in amount and in timing. For the kiln, take the same number of firings as in those twelve months, and add those for any new work that has been confirmed by the time we choose. Wen is waiting to hear from the college and from the restaurant.

Members do not mind on which days the kiln is fired, and will move firings to whatever time is cheapest, so far as the kiln and the insurers allow. Tam thinks that we should fire overnight on the timer, as his last studio did. Oona will ask the broker who does our insurance.

## Opening hours
These stay as they are: 8 am to 8 pm, seven days a week, with a keyholder always in. We close for one week at Easter and one in August, which leaves 50 working weeks, each with its weekend. Bertrand asked whether anyone would sit up with the kiln at night. Nobody would, and Oona reminded him that the lease forbids anyone to be in the building between 10 pm and 7 am.

## Second kiln
Marguerite has seen a used one for £1,900. The wiring would not take it. Put off until 2027.

## Other business
The winter sale is on 6 December. Whoever is leaving wet clay in the sink is asked, again, to stop.
""",
        "meter-readings.md": """# Copied from our account page at Ardent

| Date | Meter | Reading, kWh | How taken |
| --- | --- | ---: | --- |
| 1 Aug 2024 | K771 | 43,650 | Customer |
| 1 Nov 2024 | K771 | 48,210 | Meter reader |
| 1 Feb 2025 | K771 | 54,900 | Estimated |
| 14 Apr 2025 | K771 | 57,410 | Engineer, on removal |
| 14 Apr 2025 | S208 | 30 | Engineer, on fitting |
| 1 Aug 2025 | S208 | 5,760 | Sent by the meter |
| 1 Nov 2025 | S208 | 10,830 | Sent by the meter |

Your smart meter records each half hour, and works with any supplier's time-of-use tariff. One unit is one kilowatt hour (kWh). Where a reading is estimated, your bill is put right at the next true reading. Your account is £42.10 in credit, which will be refunded when your present contract ends, whether or not you renew.
""",
        "kiln-book.txt": """Kiln book: summary inside the back cover, kept by Bertrand

Firings completed
August to October 2024: 22
November 2024 to January 2025: 31
February to April 2025: 23
May to July 2025: 21
August to October 2025: 25

Nearly all were on Mondays and Thursdays, from habit. None was at a weekend.

For new members. A firing takes nine hours from switching on, and the kiln draws nothing once it has finished. It must then cool for 36 hours with the lid shut before it is unpacked and loaded again. Do not be tempted. We lost a whole load of Marguerite's jugs that way, and cracked the lid. So a load that is started on Monday at eight is ready on Wednesday morning, and three or even four loads in a week can be done at a push.

There is always a shelf of work waiting, so there is never any trouble in filling the kiln on a given day.

The elements were replaced in September 2024 and should be good until 2027. Write every firing in the front of this book, with your name and the programme number.
""",
        "energy-survey.md": """# Energy survey for Slipway Pottery

Carried out without charge by the Harbour Business Partnership. Report of 20 October 2025, by Leocadia Finch.

## What I did
I left one logger on the kiln circuit and another on the rest of the building for eight weeks. Both are fed through your one meter.

## The kiln
The plate on the kiln says 14 kW, and you had been reckoning on 126 kWh for nine hours. In fact the elements switch on and off as it climbs. A firing uses 90 kWh on average, taking biscuit and glaze firings together, and that is the figure to plan with.

## Everything else
This is the wheels, pugmill, lights, water heater, drying cupboard and heaters. The table leaves out the kiln. I have adjusted it for the seasons and your closed weeks, so it can be used for a whole year.

| When | Share of use |
| --- | ---: |
| Monday to Friday, midnight to 7 am | 7% |
| Monday to Friday, 7 am to midnight | 73% |
| Saturday and Sunday, midnight to 7 am | 3% |
| Saturday and Sunday, 7 am to midnight | 17% |

The use at night is the drying cupboard and frost protection. The rest follows your classes, and I see no practical way to move it.

## Suggestions
Your lights are already efficient. Insulating the roof might save a tenth of the heating, but I understand that the landlord has refused. Solar panels are not allowed in the conservation area. The kiln is the one large load whose timing you control, so it is worth asking suppliers about rates that vary with the time or the day. I do not recommend particular firms.
""",
        "ardent-renewal.txt": """Ardent Energy for Business
28 October 2025

Dear customer,

Your fixed price ends on 31 December. Stay with us, and there is nothing to switch and nothing to think about.

Ardent Simple, fixed from 1 January to 31 December 2026
Unit rate, at all times: 25p a kWh
Standing charge: 60p a day
Your present prices, for comparison: 23.4p a kWh and 55p a day

Your personal projection is £4,719 a year. This rests on 18,000 kWh, the figure that you gave us when you first joined.

And to thank you for staying, there is a £200 loyalty reward.*

To accept, sign in to your account by 30 November. If you neither renew nor leave, you will move to our variable rate, which is now 36p a kWh.

Prices include all levies and network charges, and exclude VAT.
*The reward is credited to your February 2027 bill, provided that you have by then taken a further fixed contract for 2027 at the prices then offered. It has no cash value.
""",
        "noctua-offer.txt": """From: sales@noctuapower.example
Date: 30 October 2025
Subject: cut your kiln bill by more than half

Hi Tam,

Great to meet you at the craft fair. Bakers and potters love our Night Shift tariff, and from what you tell me you are a perfect fit. Just set the timer, go home, and let the kiln run while power is cheap.

Night rate, midnight to 7 am, every day: 11p a kWh
Day rate, all other hours: 27p a kWh
Standing charge: 40p a day

These are fixed for the whole of 2026, include all levies, and exclude VAT. Your smart meter will do as it is, and there is no fee to join.

If seven of each firing's nine hours fall in the night, I make it about £4,400 a year on the 20,000 units or so that you mentioned. Nobody will get near that. This is an illustration and not a promise, since you pay for what the meter records in each period.

Do let me know by the end of November.

Fitz Adeyemi-Rowe
""",
        "sandpiper-quote.md": """# Sandpiper Supply: quotation for Slipway Pottery

Issued on 3 November 2025, and open until 30 November. For supply from 1 January to 31 December 2026.

| Weekender tariff | Price |
| --- | ---: |
| Saturday and Sunday, all 48 hours | 16p a kWh |
| Monday to Friday | 28p a kWh |
| Standing charge | £15 a month |

1. Prices are fixed for the term. They include all levies and network charges, and exclude VAT.
2. Bank holidays are charged as the day of the week on which they fall.
3. This quotation came through the Harbour Business Partnership's buying group, to which we pay a commission of 1p a kWh. It is already in the prices above.
4. A half-hourly smart meter is needed. Where there is none, we fit one for £140.
5. Bills are monthly. Customers who do not pay by direct debit are charged a further £8 a month.
6. There is no minimum use. Sites that use more than 50,000 kWh a year should ask for another quotation.
7. A customer who leaves before the end of the term pays £150.
""",
        "switching-leaflet.md": """# Changing your energy supplier: a note for small firms

From the Harbour Business Partnership, autumn 2025.

**Start early.** A switch takes about three weeks, and the supply is never cut off. The same wires bring the same power, and the same network company mends faults, whoever sends the bill. If you sign in November, your new supplier can begin on New Year's Day.

**There is no cooling-off period.** Unlike a household, a business is bound as soon as it agrees, even on the telephone. Ask for every offer in writing, and do not say yes to a cold caller.

**Use your own figures.** A supplier's projection is only as good as the usage behind it. Take two true readings a year apart, and allow for anything that you know will change. The typical workshop in our scheme uses 15,000 kWh a year, but hardly anyone is typical.

**Look at the whole price.** Add the standing charge to the cost of the units. Check whether levies and commission are inside the price or on top of it, and read the conditions of any gift or reward.

**Cheap hours have a price.** A tariff with a low rate at some times has a higher one at the others. It pays only if enough of your use can really be moved.

**If your supplier fails,** the regulator appoints another and your supply goes on. We know of no present concern about any firm that is quoting in the harbour district.
""",
        "emails.txt": """From: Hollis Brandt, Quayside Insurance Brokers
Date: 6 November

Dear Oona,

I should think that overnight firing will be fine if the controller has a cut-out, as several of my clients do it. Let me put it to the underwriters to be sure.

From: Northgate College, art department
Date: 7 November

Dear Wen,

I am glad to say that the order is signed. We first talked of 40 loads, but the budget would stretch only to 30 in 2026. As agreed, the students' work is to be fired by itself, on top of your usual firings, on whatever days suit you.

From: The Salt Cellar restaurant
Date: 10 November

Wen, we adore the sample plates. I know you have pencilled in 20 firings for us, but the second restaurant is on hold and I can't commit to anything. Try me again in the summer?

From: Hollis Brandt, Quayside Insurance Brokers
Date: 12 November

Dear Oona,

I spoke too soon. Because of the timber floor and the flat upstairs, the underwriters require a keyholder to be in the building for the whole time that the kiln is switched on. A timer, a camera or a cut-out makes no difference. A breach would void the fire cover that your lease obliges you to hold. I tried two other insurers and had the same answer. They have no objection to its cooling unattended, or to firing on any day of the week.

From: Keziah
Date: 13 November

All, I have put the papers in the shared folder. We pay by direct debit now and will with whoever we pick. At a glance Noctua looks far the best, and Sandpiper's 28p looks steep when we fire on Mondays and Thursdays, but I have not done the sums.
""",
    }
    question = (
        "It is 14 November 2025. Which electricity supplier should the pottery sign with for 2026? Show what the "
        "year would cost us with each of the three, to the pound, before VAT."
    )
    return Job("tasks", question, files, key)
