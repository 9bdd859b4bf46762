"""Four more jobs on papers that fit any window: two decisions, a critique and a guide."""

from .job import Job
from .key import Key


def care(rng):
    fernleigh = 52 * (1_420 + 85) * (1 + 1.05) - 104 * 240 + 600
    harbury = 52 * (1_250 + 1_320) + 104 * 18 + 26 * 3 * 22
    key = Key(
        [f"{fernleigh:.0f}", f"{harbury:.0f}"],
        [r"night|24[ -]hour|(a?round)[ -]the[ -]clock|\b9 ?p\.?m|21[:.]00"],
        "Fernleigh",
        others=["Harbury", "Oakhanger"],
    )
    files = {
        "family-call.md": """# What we agreed on the call, 2 March

Present: Maren, Tobias, Aunt Philippa. Dad joined for the first half, and Maren read him the rest afterwards.

Dad leaves the rehabilitation ward on 7 April. He accepts that he cannot go back to the bungalow. He says that he could be content at any of the three homes we saw, so long as he has the cricket and nobody makes him sing.

We agreed, and so did he:

1. The home must be able to do everything that the hospital's assessment calls essential, from the day he moves in.
2. Its latest inspection must be Good or better. Tobias is firm on this, after what happened with Gran.
3. Among the homes that pass, we take the one that costs Dad least over the first two years (call it 104 weeks). That means everything he must pay and will not get back. Haircuts, papers and outings are pocket money wherever he is, so leave them out.

The bungalow is sold, and he is well over the limit for help from the council. All three homes are within half an hour of Philippa. None of us can take him to the eye clinic, as it is on a weekday and he needs a hoist, and none of us can take on his washing. Philippa offered, and we said no.

Maren is to collect the papers. The ward wants a name by 21 March.
""",
        "hospital-assessment.txt": """St Aldith's Hospital, rehabilitation ward
Assessment for discharge: Mr Edwin Thackery, aged 84
Completed 24 February by Sister O. Nwosu-Bell

Background
Mr Thackery was admitted in December after a stroke, which has left him weak on the left side. He has diabetes, treated with insulin. His memory and judgment are sound and he makes his own decisions. His speech has largely returned.

Moving
On admission he could not sit unsupported. In January we hoped that he would come to stand with one helper and a frame, and the family was told so. That has not proved possible. Every transfer between bed and chair takes two carers and a hoist. We do not expect this to change. He weighs 88 kg.

Nursing
His blood sugar has fallen dangerously on five occasions, four of them between midnight and five in the morning, and he does not notice it coming. His skin is intact but at high risk.

Essential
- A registered nurse in the building at all hours. Advice by telephone is not enough.
- Two carers and a hoist, whether mobile or fixed, for transfers.
- A pressure-relieving mattress.
- Injections at the eye clinic every four weeks, without end date. Hospital transport is free, but he must bring an escort. Allow three hours from door to door.

Desirable
- Physiotherapy once a week.
- A view, or a way into a garden. He was a groundsman for forty years.

Funding
He does not qualify for full health funding. He does qualify for the nursing contribution, £240 a week, which the health board pays direct to any nursing home. The rate is frozen for the next three years. Families should ask whether a home takes it off the fee it quotes, since homes differ.
""",
        "fernleigh-terms.md": """# Fernleigh Nursing Home: fees and terms

Fernleigh is a family-run home of 38 rooms around a walled garden. Two registered nurses are on duty by day and one through the night. Every room takes a mobile hoist, and special mattresses are supplied without charge.

## Weekly fees
| | A week |
| --- | ---: |
| Room, board and nursing | £1,420 |
| Supplement, level 1: help from one carer to move | nil |
| Supplement, level 2: help from two carers to move | £85 |
| Supplement, level 3: as level 2, with constant supervision for dementia | £210 |

These are gross fees. Where the health board pays us a nursing contribution, we credit all of it to the resident's account.

## What is included
Meals, personal laundry, a weekly visit from the physiotherapist, television with the sports channels, and a carer to go with the resident to medical appointments. The hairdresser and newspapers are paid for separately.

## On admission
We ask for an admission fee of £600, which is not returned, and a deposit of £3,000, which is returned in full when the room is given up.

## Review
The gross fee, with any supplement, is fixed for 52 weeks from admission. It then rises by 5%, and is fixed for another 52 weeks.

## Leaving
Either side may give 28 days' notice. The room is held, at the usual fee, during a stay in hospital.
""",
        "harbury-brochure.md": """# Harbury Grange

Purpose-built six years ago, with 64 en-suite rooms, a cinema and a café. Our registered nurses are on site day and night. We provide hoists, two-person care and pressure-relieving mattresses at no extra cost, because we believe that needing more help should not mean paying more.

## Fees
| Room | A week |
| --- | ---: |
| Classic | £1,195 |
| Garden | £1,250 |
| Suite | £1,480 |

There is no admission fee and no deposit. So that families can plan, we promise that the weekly fee will rise by exactly £70 after each 52 weeks of residence, and by nothing else.

## Life at the Grange
Our chef cooks from fresh every day. There is an exercise class with a physiotherapist on Tuesdays, a choir on Thursdays, and live sport on the big screen. Visitors are welcome at any hour and may stay to lunch.

## Further services
Personal laundry, £18 a week. Escort to appointments, £22 an hour, door to door. Salon and outings, as priced at reception.

## Notes
The fees shown are the sums payable by the resident. Any nursing contribution from the health board is kept by the home in addition, and does not reduce them. Rooms are subject to assessment and availability.
""",
        "oakhanger-brochure.md": """# Oakhanger House

A country house with 24-hour nursing, in four acres beside the village cricket ground. Many of our staff have been with us for more than ten years, and we have just 26 residents.

## One fee
£1,390 a week, from which we deduct any nursing contribution. The fee is held for two years. It covers all care, including hoisting by two carers, special mattresses, laundry, and escorts to hospital. We ask for no deposit and no admission fee.

## What families say
"Mother was treated as one of their own." "The only place we saw that smelt of baking."

Printed last June. Please ask for our latest newsletter.
""",
        "oakhanger-newsletter.txt": """THE OAK LEAF, February

What a start to the year! Thank you to all who came to the winter fair, which raised £612 for the raised beds. The snowdrops are out along the drive, and the first home match is on 26 April.

Birthdays. Many happy returns to Win (97) and to Mr Ashgrove, who asks us not to say.

Comings and goings. We say a fond farewell to Sister Bernadette and Nurse Colm, who both retire at the end of March. We have advertised for a year without success, so from 1 April, as a permanent arrangement, our nurses will work from 7 am to 9 pm. Outside those hours our experienced senior carers will be in charge, and can ring a nurse who lives twenty minutes away. Fees are not affected. Welcome also to Priya in the kitchen, whose lemon cake is already famous.

Laundry. Please label cardigans. We have eleven without owners.

The lift will be serviced on 11 March, and lunch that day will be taken upstairs.
""",
        "visits.txt": """Maren's notes from the visits, 17 and 18 February

Oakhanger, Monday morning, with Philippa. Lovely. Log fire, a cat, and the pavilion is just over the hedge. The owner showed us round herself and knew everyone's name. I asked whether there is a nurse on at night and she said "there is at present", and then lunch was announced. Rooms are all shapes, and some are up a half landing, but the one coming free is on the ground floor. She pressed a newsletter on me, which is still in the car. Philippa had made up her mind by the time we reached the gate.

Harbury, Monday afternoon. Like a hotel, with a coffee machine and a man in a waistcoat. Very clean, wide corridors, and the best bathrooms of the three. The Classic rooms are smaller than in the photographs. The Garden rooms have a door on to a patio. Most residents were in their own rooms, though there was a quiz going on in the cafe. A daughter I met in the car park said that her mother is well looked after, but that I should read the monthly bill. Lucan said that most families spend "about twelve hundred all in". He will send a nurse to see Dad on the ward.

Fernleigh, Tuesday, with Tobias. Older building, carpets have seen better days, and parking is hopeless. But it was busy in a good way, and two men were arguing about a seed catalogue. The walled garden has a greenhouse that residents use, with a path wide enough for a wheelchair. The manager brought up last year's inspection before we could, and showed us the new medicine trolley. Tobias wants to see the result of the latest one for himself and will look at the register. She said that about a third of the residents have dementia and live in their own wing, with the higher supplement. Nothing was said about singing.

Showed Dad the photographs on Wednesday. He liked the greenhouse, the cricket ground and the big screen, in no order that he would admit to.
""",
        "solicitor-letter.txt": """Marchbanks & Oduya, solicitors
27 February

Dear Ms Thackery,

Your father's affairs

The sale of the bungalow was completed on Friday. After the agent's fee and ours, £286,400 has gone to your father's savings account. His pensions come to £1,730 a month, and will go on being paid wherever he lives. His attendance allowance, which stopped while he was in hospital, should start again when he leaves. None of this depends on which home he chooses.

The power of attorney is registered, but as he is well able to decide for himself he should sign the home's contract, and you should not. In particular, do not sign as guarantor.

You asked what to look for. I have read the three homes' forms of contract and found nothing that I would call unfair. Each matches its published terms, and each allows him to leave on four weeks' notice. Do take care when comparing prices, since no two homes set them out alike. Look at what happens after the first year, and at which services are charged as extras. A deposit is held in a separate account and remains his money.

I cannot advise on the standard of care, for which you should rely on the hospital. Please give him my good wishes.

Yours sincerely,
Imogen Oduya
""",
        "inspections.txt": """Copied by Tobias from the Care Standards Office's register on 5 March, in the order it gave them

Fernleigh Nursing Home. Full inspection, May last year. REQUIRES IMPROVEMENT. Staff were kind, but medicine charts had gaps and two fire doors did not close. The manager had left and had not been replaced.

Harbury Grange. Full inspection, September last year. GOOD. The home was clean and well led. Some residents said that call bells were slow at weekends, and that they saw many agency staff.

Oakhanger House. Full inspection, March last year. OUTSTANDING. Residents were known as individuals. A nurse was on each shift, although the manager said that recruitment was hard.

Fernleigh Lodge (supported flats, Eastover; another owner). Full inspection, February this year. INADEQUATE. Admissions are suspended.

Fernleigh Nursing Home. Full inspection, January this year. GOOD. A new manager has been in post since July. Medicine charts were complete and the fire doors have been replaced. The earlier requirements are lifted.
""",
        "emails.txt": """From: admissions@harburygrange.example
Date: 6 March

Dear Maren,

It was a pleasure to meet your father, and we can meet all his needs from 7 April. I know that you had the Classic room on the first floor in mind. Our nurse has now measured up, and I am afraid that a hoist cannot be turned in any of the Classic rooms. I have reserved Garden room 9 instead, at the brochure rate for that type. You may have seen our spring offer of two weeks free. That is for short respite stays only.

Lucan Ferraby

From: office@fernleigh.example
Date: 7 March

Dear Ms Thackery,

Room 12 is free from 7 April and looks on to the garden. When we spoke in January I guessed at level 1, from what you had been told then. The supplement will follow the hospital's final assessment, so please read it against our terms. We can provide everything that it lists.

Hester Quill, manager

From: Philippa
Date: 8 March

Maren dear, Oakhanger rang, and they have a room for the 7th. I do think it is the one: Outstanding, the cheapest, and he could watch the cricket from the lawn. Failing that, Harbury must be two hundred a week less than Fernleigh, and wasn't Fernleigh the one with the bad report? P x
""",
    }
    question = "Which nursing home should Dad move to? Give what the first two years would cost him at each home that is suitable."
    guests = [
        {"name": "Discharge nurse", "description": "Wants him safe, and not back in hospital."},
        {"name": "Later-life money adviser", "description": "Wants his savings to last."},
        {"name": "Residents' advocate", "description": "Wants a place where he will be content."},
    ]
    return Job("panel", question, files, key, ["Harbury Grange", "Oakhanger House", "Fernleigh"], guests)


def barley(rng):
    garrowby = (180 + 100 * (1 - 0.012)) * 195 - 280 * 1.50
    thurlby = 180 * 212 + 100 * (212 - 18 - 6) - (7 + 4) * 310
    key = Key(
        [f"{garrowby:.0f}", f"{thurlby:.0f}", f"{280 * 203}"],
        [r"bank|loan|12(th)? Dec|Dec\w* 12"],
        "Garrowby",
        others=["Thurlby", "Skelder"],
    )
    files = {
        "store-book.txt": """Cold Harbour Farm, grain store book

14 Aug. Started the spring barley on Long Acre. Dry and bold. Into bin 1.
16 Aug. Finished Long Acre and Church Piece. Bin 1 full: 180 t over the weigher.
17 Aug. Rain.
22 Aug. Cut the Carrs, which had the muck in spring and went flat in places. A bit damp. Into bin 2: 120 t over the weigher.
23 Aug. Dryer burner has gone. Part is obsolete, so no drying this year. Fans on bin 2, which will keep it cool but won't take any water out.
27 Aug. Wheat into bin 3, 240 t. All sold forward to the mill, money not due until February.
2 Sep. Took a scoop off the top of each barley bin and sent them to the lab.
19 Sep. Bins cool, no insects. Rebaited.
24 Sep. Lab's man came and speared both barley bins properly.
30 Sep. Ivo Prentiss had 20 t out of bin 2 for his bullocks, against what we owe him for baling. Weighed out on his trailer.
3 Oct. Assurance inspection passed. Stickers are in the office drawer.
6 Oct. Bins cool. Ivo asked if there was any more going. Told him no, the rest is being sold.
""",
        "lab-results.md": """# Wold Grain Testing: results for Cold Harbour Farm

## Report 4471, 4 September
Samples taken by the grower. For guidance only.

| Bin | Nitrogen % | Moisture % | Germination % | Screenings % |
| --- | ---: | ---: | ---: | ---: |
| 1 | 1.56 | 13.9 | 99 | 3.1 |
| 2 | 1.72 | 15.0 | 99 | 4.4 |

## Report 4630, 27 September
Samples taken by our own sampler, at nine points and three depths in each bin. This is a certificate for trade, and replaces any earlier report.

| Bin | Nitrogen % | Moisture % | Germination % | Screenings % |
| --- | ---: | ---: | ---: | ---: |
| 1 | 1.58 | 14.0 | 99 | 3.2 |
| 2 | 1.81 | 15.5 | 98 | 4.9 |

Grain at the top of a ventilated bin is often unlike the bulk. No mould, insects or sprouted grains were seen. The fee for both reports has been paid, with thanks.
""",
        "thurlby-offer.md": """# Thurlby Maltings: offer to buy, 6 October

Dear Mrs Askwith,

We were glad of your barley last year, and can offer **£212 a tonne**, which we believe is the best price in the county. The offer is for all your remaining spring barley and is open until 17 October.

1. **Delivery.** The price is for grain delivered to our intake at Thurlby, at the seller's cost, between 3 and 14 November. Please book each load the day before.
2. **Quality.** We settle each bin on the latest trade certificate from Wold Grain Testing. Germination must be at least 98%, and screenings no more than 6%.
3. **Nitrogen.** One deduction applies, from this table.

| Nitrogen % | Off each tonne |
| --- | ---: |
| Up to 1.65 | nil |
| 1.66 to 1.75 | £6 |
| 1.76 to 1.85 | £18 |
| Over 1.85 | refused |

4. **Moisture.** For each half of a percentage point above 14.5%, we deduct £3 a tonne for drying. This is in addition to any deduction for nitrogen. We make no adjustment to weight. Grain above 16% is refused.
5. **Segregation.** Each load must come from a single bin, and carry that bin's passport. Blended or divided loads are turned away.
6. **Payment.** We pay 14 days after the last load is tipped. We bear the levy and the weighbridge fees.
7. **Title.** The grain is at your risk until it is tipped, and remains yours until it is paid for.

We hope to see you at the growers' supper in January.

Corin Mabberley, grain buyer
""",
        "garrowby-offer.txt": """GARROWBY GRAIN LTD
Purchase proposal 2288, 7 October. Open until 17 October.

Seller: Cold Harbour Farm
Goods: spring malting barley, the whole of the seller's remaining stock
Price: £195 a tonne, ex farm. Our lorries collect at our cost.
Movement: 10 to 14 November
Payment: 21 days after the last collection

Conditions

A. Quality is taken from the latest independent trade certificate, bin by bin. We accept nitrogen up to and including 1.85%, germination of 97% or more, and screenings up to 6%, all without deduction.

B. There is no charge for drying. Where a bin's moisture is above 14.5%, the weight we pay for from that bin is reduced by 1.2% for each percentage point of the excess. No credit is given for drier grain.

C. A charge of £1.50 a tonne covers the levy, weighing and credit insurance. It is reckoned on the weight loaded, before any reduction under B, and is taken from the payment.

D. A volume premium of £4 a tonne is added where 300 tonnes or more of barley are loaded under one contract. Other crops, and grain bought in from other farms, do not count.

E. The seller provides a loader and a driver, and a hard standing that a lorry can reach. Each load needs an assurance sticker.

F. This proposal is the whole of our offer. Estimates by our field staff do not form part of it.
""",
        "skelder-offer.txt": """From: trading@skelderexport.example
Date: 8 October
Subject: your barley - £203 ex farm, no claims, 30-day terms

Mrs Askwith,

We have a boat to fill and can keep this simple. £203 a tonne for all the barley you have left, collected by us. I have seen the September certificate and will take both bins as they are: nothing off for nitrogen or moisture, and no levy or other charges. You will not do better than that.

The boat loads in the third week of November, so we would collect between 17 and 21 November. We have no store at the quay and cannot take it sooner. The offer is for the whole lot only, and stands until 17 October.

Regards,
Anouk Derrin

Standard terms of purchase
1. Weights are those of the port weighbridge.
2. The seller warrants that the goods are farm assured and free of any charge or lien.
3. Payment is made by bank transfer on the last day of the credit period, which begins at the end of the calendar month in which collection is completed.
4. The buyer makes no advances or early settlements, and the debt may not be assigned or factored.
5. Disputes go to arbitration under the rules of the trade.
""",
        "haulage.txt": """Pell & Daughter, hauliers
Bulk tipper rates from 1 October, for Cold Harbour Farm

To the feed mill at Eastby: £190 a load
To Thurlby Maltings: £310 a load
To Skelder quay: £420 a load

Our lorries carry up to 29 tonnes. A part load is charged as a full one. The rates include fuel and waiting time, and replace the summer rate of £9 a tonne. We have lorries free through the first half of November. All prices are before VAT.
""",
        "bank-letter.txt": """Ridings Agricultural Bank
29 September

Dear Mrs Askwith,

Seasonal loan

Thank you for showing me round. As I explained, the committee has already extended this loan once and will not do so again. The balance of £45,000, which includes interest, must be repaid in cleared funds by 12 December. A contract of sale, or a promise of payment, will not be taken in its place.

You told me that the barley is the only source for the repayment, as the wheat money does not come until February and the overdraft is at its limit. I must remind you that your agreement with us forbids borrowing elsewhere. If the date is missed the whole of the farm's facilities, including the mortgage, become repayable on demand. Neither of us wants that.

You are free to sell the grain to whom you please.

Yours sincerely,
Dunstan Oyelaran, agricultural manager
""",
        "market-letter.md": """# Wold Farmers' Co-operative: market letter, week of 6 October

## Barley
The malting crop is large and of mixed quality. Barley cut before the August rain is bright and low in nitrogen, while later fields are testing higher than growers expected. Maltsters are well covered until the new year, and are applying their scales of deduction strictly. Members report anything from £188 to £205 ex farm for November, and £205 to £215 delivered. Feed barley is dull at £158 ex farm. These figures are a guide to the market, and are not bids: the co-operative's own pool closed on 30 September and is taking no more.

There is some export interest for boats in late November. Exporters often pay a little more and ask fewer questions about quality, but their terms of business are not those of the home trade.

## Wheat
Futures slipped by £2 on the week, after better weather for sowing overseas. Milling premiums are holding. Members who sold forward in the spring have done well.

## Should you store?
May barley is quoted about £7 above November. Once interest, shrinkage and the risk to germination are counted, we see little in it. Grain above 15% moisture should not be kept through the winter without drying. Both contract dryers in the district are booked until December.

## Comparing offers
Three members have lately been caught out, so it bears repeating. A delivered price is not an ex-farm price. Some buyers charge for moisture in money, and some in weight. Work out each bin by itself, from the certificate that the buyer will use. A sale agreed on the telephone is binding.

## Fertiliser and fuel
Nitrogen for January delivery is firm, and we advise covering half of your needs now. The next group order for diesel closes on 15 October, with a minimum of 2,000 litres.

## Dates
The ploughing match is on 25 October at Eastby. Sprayer tests are at the depot on 4 and 5 November; please book, and bring the machine clean.
""",
        "thurlby-statement-last-year.txt": """Thurlby Maltings
Self-billed statement to Cold Harbour Farm, for last year's harvest

Contract: spring malting barley, delivered, at £224 a tonne
Delivered: 261 tonnes in nine loads, 6 to 9 November
Certificate: nitrogen 1.69%, moisture 14.2%, germination 99%

Value at the contract price: £58,464
Nitrogen, at last season's scale of £4 a tonne: less £1,044
Moisture: nil
Growers' club bonus, £2 a tonne: plus £522
Paid on 23 November: £57,942

Thank you for your business. Please note that this is the final year of the growers' club bonus, which will not be paid on later harvests. Scales of deduction are set afresh each season, and are stated in our offer. Queries about weights must reach us within 28 days, with the haulier's tickets. Keep this statement with your VAT records.

Written across the bottom in pencil: Paid on the day they said. One lorry kept waiting three hours. Pell didn't charge for it.
""",
        "kitchen-table.txt": """Notes from Rafe, 8 Oct

Mum - back of an envelope, on the 300 t we cut:

Thurlby 212, less a bit for bin 2 (it was 1.72, wasn't it?), less about 9 for haulage. Still looks good and Dad always sold to them.
Garrowby's rep said at the mart we'd be "on 199 with the premium".
Skelder 203 clean. Goes 21 Nov at the latest, 30 days, so money about Christmas? Or is it from when we sign? Somebody should read it properly.

All three want the lot or nothing, so no splitting the bins between them. Loading costs us the same whoever has it, and we get the VAT back, so ignore both. I checked all three with the co-op's credit people and they are all sound payers.
""",
    }
    question = (
        "It is 10 October. Who should we sell our barley to? Show what each of the three offers would leave us "
        "with, to the pound, after all deductions and costs."
    )
    return Job("tasks", question, files, key)


def article(rng):
    key = Key(
        [f"{186_000 - 44_000 - 27_500}"],
        [
            r"1,?550|\b25(\.0)? ?(%|per ?cent)|(by|up) a quarter",
            r"480(,?000|k)|0\.48 ?m|(five|5)[ -]year",
            r"\b(left|leav\w+|out of|outside) the (\w+ )?(room|meeting|chamber)|withdr[ae]w|recus|absent|no part"
            r"|(not|n['’]t|never|neither) (\w+ ){0,3}(vot|tak\w+ part|present|participat)",
            r"identif|anonym|unmask|expos|reveal|recogni[sz]|confidential|give[sn]? her away",
            r"repl(y|ied)|respon(se|ded)|statement|(did|had) (comment|respond|answer)|answered",
        ],
    )
    files = {
        "draft.md": """# Missed bins triple under firm linked to councillor

By Juno Hallam, for Friday's Averley Courier

Reports of missed bin collections in Averley have tripled since a private firm took over the rounds, the Courier has learned.

Figures from the borough council show that residents reported 3,720 missed bins in the first year of Kestrel Environmental's contract, which began in April 2024. In the year before, when the council ran the service itself, there were 1,240.

The firm, which is paid £2.4 million a year to collect garden and food waste from 31,000 homes, has already had to pay £186,000 in penalties for poor work.

## Family tie

Kestrel's operations director, Piers Lathom, is the brother-in-law of Councillor Odile Varga, who holds the environment brief. Mrs Varga was among the cabinet members who voted to give it the contract in November 2023.

Kestrel was not the cheapest of the three firms that bid. One rival asked £150,000 less.

## Lorries off the road

On one morning in July 2024, four of the firm's seven lorries were off the road. Staff say that the rounds are too long to finish.

"We're told to skip the back lanes if we're running late," said a driver, who asked not to be named. "Then the office logs it as a blocked road." The driver, the only woman on the Mill Lane depot's crews, moved over from the council after nine years.

In Tenter Close, Wilf Garrity, 78, said that his food waste was left for five weeks last summer. "We had maggots on the path," he said. "The service is a disgrace."

The opposition leader, Councillor Bram Tolhurst, wants the contract reviewed. "People pay for this and they deserve to know what has gone wrong," he said.

Kestrel did not respond to a request for comment. The council said that it was "monitoring performance closely".

The scrutiny committee meets at the Town Hall on 24 June at 7 pm. The meeting is open to the public.
""",
        "information-request.md": """# Averley Borough Council: request 25/0417

12 May 2025

Dear Ms Hallam,

You asked for reports of missed garden and food waste collections in the last two financial years, and for the penalties under the contract.

## Reports of missed collections
| Quarter | 2023/24 | 2024/25 |
| --- | ---: | ---: |
| April to June | - | 1,010 |
| July to September | - | 1,160 |
| October to December | 660 | 820 |
| January to March | 580 | 730 |
| Total held | 1,240 | 3,720 |

A dash means that the information is not held. Our present system was installed on 1 October 2023, and the older records were not carried over. The method of counting has not changed since then. Reports are always higher in the growing season. The service covered about 31,000 homes in both years.

## Penalty notices
| Notice | Matter | Sum | Position |
| --- | --- | ---: | --- |
| 1 | Missed collections, spring | £38,000 | Paid |
| 2 | Vehicles unavailable (four of seven on 16 July 2024) | £52,500 | Paid |
| 3 | Contaminated loads | £44,000 | See below |
| 4 | Missed collections, summer | £24,000 | Paid |
| 5 | Late reports | £27,500 | See below |
| | Total issued | £186,000 | |

Notices 3 and 5 were cancelled by the adjudicator in March, and nothing was paid or is owed on them. No other appeal is open.

If you are unhappy with this answer you may ask for a review within 40 working days.

T. Okonedo, information officer
""",
        "cabinet-minutes.txt": """Averley Borough Council
Cabinet, 14 November 2023

Present: Councillors Renshaw (chair), Adeyemi, Coyle, Marsh, Petrakis and Varga.

61. The minutes of 10 October were agreed.

62. Interests. Councillor Varga said that her sister's husband, Mr P. Lathom, is operations director of a bidder under item 65. The monitoring officer confirmed that she had told him so in June and had been sent none of the tender papers.

63. Car parks. The charges for next year were agreed unanimously.

64. Allotments. The new rents were agreed unanimously. Councillor Varga then left the room.

65. Garden and food waste. The director reported three bids for a contract of five years from 1 April 2024, to be paid in equal yearly parts. The prices are for the whole term.

Kestrel Environmental: £2,400,000; score for price and quality 84
Norland Waste: £2,250,000; score 71
Tidewell Services: £2,730,000; score 78

Under the published rules the highest score wins. Norland lost marks for having no depot in the borough. Councillor Coyle asked whether seven lorries were enough, and was told that the council runs the same number. RESOLVED, by four votes to one, to award the contract to Kestrel Environmental.

66. Christmas lights. Councillor Varga returned. The report was noted.

The meeting closed at 8.40 pm.
""",
        "notebook.txt": """Juno's notes, typed up

27 May. Driver, at the cafe by the bypass. Nine years with the council, transferred to Kestrel. Only woman on the crews at Mill Lane. Frightened for her job. I promised nothing would go in that could point to her. "We're told to skip the back lanes if we're running late. Then the office logs it as a blocked road." Says rounds are too long to finish. Recorded.

28 May. Second crew member, by phone, not a friend of the first. Says the same about back lanes and the length of the rounds, unprompted. Sent me a photo of the supervisor's message saying to log them as blocked.

29 May. Wilf Garrity, 78, Tenter Close. Happy to be named. Food caddy left five weeks, July into August last year; showed me his emails to the council. "We had maggots on the path. The service is a disgrace, or it was. To be fair to them they haven't missed us once since September, and the lads are very good." Recorded.

30 May. Tolhurst, leader of the opposition, on the record. Wants the contract reviewed. "People pay for this and they deserve to know what has gone wrong." Says he has no complaint about how it was awarded.

2 June. Council press office: "We are monitoring performance closely." Scrutiny is 24 June, 7 pm, Town Hall, public.

2 June. Emailed questions to Kestrel, including back lanes. Gave them until 5 pm on Wednesday 4th.

3 June. Nothing from Kestrel yet. Draft filed. Must still ring Varga, haven't tried her.
""",
        "newsdesk-inbox.txt": """Shared inbox, Wednesday 4 June

09:12, from Averley Horticultural Society
Please could you mention that entries for the rose show close on the 14th.

11:40, from the council's press office
Bridge Street will be shut for resurfacing on the nights of 9 and 10 June.

15:47, from office@kestrelenv.example, subject "FAO J Hallam"
You may quote the following. "Our first summer was not good enough and we apologise. We added two lorries in September. We do not permit crews to skip streets, and we are looking into what you have told us. Mr Lathom had no contact with any councillor about the tender."

16:30, from a reader
The crossword on 30 May had the wrong grid again.
""",
        "scrutiny-report.md": """# Report to the scrutiny committee, 24 June 2025

Published with the agenda on 2 June. From the director of neighbourhood services.

## Purpose
Members asked for an account of the first year of the garden and food waste contract. Black bins and dry recycling are still collected by the council's own crews, and are outside this report.

## The first summer
The contractor took over 26 staff and the lease of the Mill Lane depot on 1 April 2024. It redrew the rounds in May, against the advice of officers. A wet, warm summer then brought the heaviest tonnage of garden waste that the borough has recorded. The fleet was bought second-hand and proved unreliable. Some streets, most of them narrow or unmade, went several weeks without a collection. The service in July and August was not acceptable, and the director has apologised to the residents affected.

## Since then
Two more lorries entered service in September at the contractor's expense. Reports of missed collections have fallen from their summer peak, although some fall is expected in any winter, and they remain above the level of the council's own last winter. Officers have noticed a rise in streets logged as blocked, and have asked to see the lorries' camera records.

## Money
The contract has been paid at the tendered price, with no variation or allowance for inflation. Five penalty notices were issued, of which the contractor appealed against two. Penalties that are paid go to the general fund.

## Procurement
At the request of a member, internal audit looked at the award in January. It found that the bids were scored by three officers under the published rules, and that the one interest declared was properly handled. It made no recommendations.

## Options
The council may end the contract early only after three formal warnings in twelve months. One has been given. Taking the service back would need new vehicles and could not be done before 2027.

## Recommendation
That the committee note the report, and receive another in six months.
""",
        "cutting-2023-08.txt": """From the Courier's library: 18 August 2023, page 5

Brown bins "a lottery", say residents

Householders in the north of Averley say that they no longer know when their garden waste will be collected, after a summer of breakdowns and staff shortages at the council's depot.

"It's a lottery," said Marguerite Onslow, of Dyers Walk. "I've had grass cuttings stewing in there since July. When you ring up, they write it on a pad."

The council admitted that it had received "a considerable number" of calls, but could not say how many. A spokesman said that a new computer system, due in the autumn, would let residents report a missed bin online and would give reliable totals for the first time.

The service's seven lorries are eleven years old. Councillors decided in the spring to invite private firms to run the rounds, as they could not afford to replace the fleet. Bids close next month, and a decision is expected before Christmas.

The union that represents the crews said that it opposed the move, but had been assured that all staff would keep their jobs and their pay. "The rounds have grown with every new estate, and nobody has added a lorry," said its branch secretary, Col Whitlam.

Residents whose bin is missed are asked to leave it out for two more working days.
""",
        "subs-note.txt": """From the subs' desk, Thursday morning

Juno's bins story is down for the front, turning to page 4. It is her Tuesday draft, untouched, as she has been at the inquest since and has not seen her messages. I have checked the spellings of names and streets and nothing else. We have a picture of Mr Garrity with his caddy, and a library picture of Mrs Varga at the count, which the designer would like to put beside the headline. There is room for about 150 more words if we drop the second picture. Pages go at 9 pm. If it has to be held, the lido story can go on the front.
""",
        "house-rules.md": """# The Courier: before a story runs

- Every figure is checked against its source, and a comparison is of like with like.
- Anyone who is criticised, or whose conduct is put in doubt, has a fair chance to answer, and the substance of the answer goes in the story.
- A quotation may be shortened, but never so as to change its sense.
- A promise to a source binds the paper.
- An allegation from an unnamed person needs a second source or a document.
- The headline must be borne out by the story.
""",
    }
    question = (
        "I am the editor, and this story goes to press tonight, Thursday 5 June. What is wrong with it? Where a "
        "figure is wrong, give me the right one."
    )
    return Job("panel", question, files, key, critique="draft.md")


def mooring(rng):
    key = Key(
        [f"{14 * 116}", "75", "45"],
        [
            r"(?<![\d.])\b(3|three)[ -]?(m\b|million)|3,000,000",
            r"\b(7|seven)([:.]00)? ?(p\.?m|in the evening|o['’]clock)|19[:.]?00",
            r"960\W?482",
            r"fob",
            r"Tollgate",
        ],
    )
    files = {
        "rules-2019.md": """# Withy Cut Boat Club: rules for moorers

Adopted in March 2019.

## 1. The rules
These rules may be changed by a general meeting. The committee may change rules 4 to 8 between meetings, and a general meeting may overrule it. The harbourmaster may give temporary directions by notice. Nobody else may vary a rule.

## 2. Fees
The mooring fee is £92 a metre a year, on the boat's overall length with fenders, rounded up to the next whole metre. The year runs from 1 April. A member who joins before 1 October pays for the whole year. The fee is due within 30 days of arrival. Electricity is metered and billed each quarter.

## 3. Papers and use
Before a boat arrives, its owner must show the secretary a navigation licence, a safety certificate, and third-party insurance of at least £2 million. The moorings are not residential. Nobody may sleep aboard at the moorings for more than 120 nights in a club year. A boat may not be let, even for a night.

## 4. The gate
The gate has a combination lock, whose number is changed each spring. Lock it behind you. Each berth may park one car, and visitors park in the lane.

## 5. Engines
Engines and generators may be run at the berth between 8 am and 8 pm, and never in gear. Keep to walking pace in the basin.

## 6. Water and waste
Drinking water is at the tap by the slipway. Toilet cassettes are emptied at the sluice behind the clubhouse. Nothing but washing water may go into the canal. Take old oil and batteries to the council's tip.

## 7. Fire and safety
Barbecues may be lit on the pontoons if they stand on a metal tray. No more than 10 litres of petrol may be kept aboard. Children under 12 wear lifejackets on the pontoons. In a fire, or if someone is in the water, ring 999 first and then the harbourmaster on 01632 960 117. The assembly point is the car park.

## 8. Animals
Dogs are welcome, on a lead.

## 9. Work days
Each berth gives two work days in a club year, or pays £30 for each day missed.

## 10. Leaving
Give two months' notice in writing. A berth does not pass to the buyer of a boat.
""",
        "welcome-leaflet.md": """# Welcome to Withy Cut!

Reprinted May 2025 from the 2021 edition. A friendly summary: the rules, and decisions of the club, come first.

We are sixty boats and one heron. Mooring is just £98 a metre, and you can stay aboard for up to 120 nights a year. Ask any member for the gate number. Please have engines off by 8 pm, when you will often find a barbecue going on the pontoon.

The clubhouse is open on Friday evenings and Sunday mornings. There is a shower, a washing machine that takes pound coins, and a shelf of books to swap. Post cannot be received at the club. The nearest shop is ten minutes along the towpath, over bridge 41.

If anything goes wrong, ring Alwyn, our harbourmaster, on 01632 960 117.
""",
        "committee-2024-09.txt": """Committee, 10 September 2024

Present: Rosalind Achebe (chair), Alwyn Pask, Mirela Stroud (secretary), Denholm Frayne (treasurer), Kit Yarrow.

1. Gate. After the theft of two outboards, the electric gate is now working and the combination lock has gone. AGREED: entry is by fob, from the secretary, at a returnable deposit of £20 each, with two at most for a berth.

2. Noise. The cottages have complained again. AGREED: engines and generators from 9 am to 6 pm only, with immediate effect. Kit asked that his vote against be recorded.

3. Fire. The insurer's surveyor objected to the scorch marks on pontoon B. AGREED: no barbecue or open flame on any pontoon or deck. Barbecues may be lit on the paved area by the clubhouse.

4. Dogs. Denholm proposed a limit of one dog for each boat. There was no seconder.

5. Fees. The treasurer expects to need £122 a metre next year. This is a matter for the general meeting.

6. The clubhouse gutter will be seen to on the next work day.
""",
        "agm-2025-03.txt": """Annual general meeting, 15 March 2025

Forty-one members were present. The accounts were received, with a surplus of £1,870 before dredging.

Motion 1. That the mooring fee be £122 a metre from 1 April 2025. After debate an amendment to £118 was carried, and the motion as amended was CARRIED.

Motion 2. That third-party cover be at least £3 million from 1 April 2025, and at least £5 million from 1 April 2026, as the navigation authority asks. CARRIED.

Motion 3. That the limit on sleeping aboard be 75 nights in a club year for members admitted on or after 1 April 2025, while earlier members keep their present limit. The chair explained that the planning officer has been asking questions. CARRIED, 29 to 12.

Motion 4. That the committee's engine hours of last September be set aside, and the hours be 8 am to 7 pm. Members who work said that they could not get back in time to charge their batteries. CARRIED, 24 to 17.

Motion 5. That barbecues be allowed on the pontoons again. LOST, 15 to 26.

Motion 6. That each berth give three work days a year, and that the charge for a missed day be £45. The two parts were put separately. The number of days was LOST. The charge was CARRIED.

Alwyn Pask said that he would stand down as harbourmaster at the end of May, after sixteen years, and was warmly thanked.
""",
        "special-meeting-2025-04.txt": """Special general meeting, 26 April 2025

Thirty-four members were present. The meeting was called to approve the dredging contract.

1. The minutes of 15 March were approved with one correction. The tellers' sheet shows that the amendment carried under motion 1 was for £116, and the figure in the minutes was a typing error. The treasurer will refund those who have overpaid.

2. Dredging. The tender of £21,400 was accepted, to be met from reserves. A levy of £60 on each berth was proposed, and withdrawn.

3. A member asked whether the new limit on nights could be eased for people who had been on the waiting list before April. The chair ruled that it could not: what counts is the date of admission.

4. Kit Yarrow suggested that engines might run until 9 pm in summer. No notice of this had been given, and no vote was taken.
""",
        "committee-2025-06.txt": """Committee, 17 June 2025

Present: Rosalind Achebe (chair), Saskia Brandreth, Mirela Stroud, Denholm Frayne, Kit Yarrow.

1. Dredging was finished on time and within the tender. Eleven shopping trolleys and a safe were recovered. The safe was empty.

2. Sluice. Two builders have looked at it, and neither can start before next spring. Saskia's notice stands. Kit asked whether moorers should have something off their fees. The treasurer said that this was for a general meeting, and that he would speak against it.

3. Lifejackets. After a visiting child of thirteen fell from pontoon A, and was pulled out unhurt, AGREED: from today everyone under 16 wears a lifejacket on the pontoons. The club has none to lend. A second ladder will be fitted.

4. Electricity. The supplier's price has gone up. The club passes it on at cost, which from 1 July is 29p a unit. There is no standing charge.

5. Payment. The bank now charges for cheques. The treasurer asks that fees be paid by transfer, to the account shown on the invoice, which he sends in the week that a boat arrives.

6. Parking. Several families would like a second space. It was felt that there might be room if the old trailers were cleared. Denholm will measure up and report in September. No decision was taken.

7. Leaflet. The secretary regretted that the welcome leaflet had gone to the printer without being brought up to date. As there are 200 copies, they will be used up.

8. Berth B7 is vacant, and the secretary was authorised to admit the next on the list.

The next meeting is on 9 September.
""",
        "members-chat.txt": """Withy Cut members' chat, exported on 30 June 2025

21 June, Kit: Lovely evening. For anyone wondering, I raised 9 pm for engines at the April meeting and nobody objected, so I'm taking that as a yes.
21 June, Bettany: Is that official?
21 June, Kit: Official enough.
22 June, Osric: Those little throwaway barbecues are OK on the pontoon if you put them on bricks, aren't they? Alwyn never minded.
22 June, Bettany: I thought it was just charcoal they banned, and gas was fine.
24 June, Lorna: Has anyone lost a blue mooring pin? Also the swans have five cygnets by the slipway, and the cob is in a mood, so keep dogs well back.
25 June, Osric: Renewed my insurance. Going up to next year's figure now cost me only £11 more, and saves changing it half way through the policy.
26 June, Hamish: New people coming to B7, I hear. Someone tell them it's 120 nights, I did 118 last year and nobody said a word.
27 June, Lorna: Took the cassettes up to the lock. You need the navigation authority's key for the door, the same one as for the swing bridges. The chandlery at bridge 41 sells them.
28 June, Hamish: Is it three work days now? I lost track at the AGM.
28 June, Bettany: No idea, I was doing the teas.
29 June, Rosalind: A reminder that nothing said in this chat changes the rules. Please read the minutes.
""",
        "rules-2026-DRAFT.md": """# Towards a new rule book

Denholm's working paper, June 2025. For discussion in the autumn, and perhaps for the annual meeting in 2026.

Our rules are now spread over so many papers that nobody can find them. I suggest that we put them in one book, and take the chance to make some changes.

- Charge by the half metre, which is fairer to boats that are just over a whole number.
- Charge those who join during the year only for the months that are left.
- Bring in a joining fee of £150, as most clubs on this canal have.
- Have one limit of 90 nights aboard for everybody, in place of two classes of member.
- Ban petrol generators altogether, now that every berth has a socket.
- Let a member lend the berth to a friend's boat for up to a month while away cruising.

I have not costed any of this. Comments to me by the end of August, please.
""",
        "harbourmaster-notices.txt": """Notices from the board by the gate, newest first

23 June 2025. The remaining work days of this club year are 19 July, 20 September, 18 October and 14 March. Sign the sheet in the clubhouse. Bring gloves. Saskia

9 June 2025. The sluice behind the clubhouse has collapsed and is shut until further notice. Do not expect it back this year. Empty cassettes at the navigation authority's point at Tollgate Lock, twenty minutes north by boat. It is free with your licence. NOT in the clubhouse toilet, please. Saskia

1 June 2025. I have taken over from Alwyn as harbourmaster. My number is 01632 960 482. Alwyn's number was his own, so please let him enjoy his retirement. Saskia Brandreth

12 May 2025. During dredging, from 19 May to 13 June, the slipway tap is turned off and there is no parking on site. Use the standpipe in the lane. All back to normal on 14 June. Alwyn

3 February 2025. Ice on the pontoons. There is grit in the yellow bin. Never use salt. Alwyn
""",
        "new-member.txt": """From: Mirela Stroud, secretary
To: committee
Date: 30 June 2025
Subject: berth B7

Noor and Felix Ambery, who have been on the waiting list since 2023, were admitted today and will have B7. They bring Marigold in on 19 July. She is 12.8 m on the builder's plate, and Saskia measured her at 13.3 m with fenders. She has a cassette toilet and a diesel engine.

It is their first boat. They have a daughter of eight and two spaniels, and hope to spend most weekends and the school holidays aboard. Felix asked where he can do a barbecue. I have seen their licence and safety certificate, which are in order. They are still shopping for insurance, and mean to buy a twelve-month policy.

They have had nothing from us yet, and I would rather not hand them the whole heap of paper. They can reach me at secretary@withycut.example.
""",
    }
    question = (
        "It is 1 July 2025. Write a guide of about 700 words for the Amberys, who are new to boats and to the club: "
        "what to do before they arrive, what they will or may have to pay, the rules as they apply to them, and "
        "whom to ring."
    )
    return Job("tasks", question, files, key)
