"""A critique and a guide, on papers that fit any window."""

from .job import Job
from .key import Key


def swimming(rng):
    key = Key(
        [f"{412 - 41 - 56}"],
        [
            r"\b40(\.0)? ?(%|per ?cent)|\b126\b|two[ -]fifths|two in five",
            r"4,?650|31,?350",
            r"hospital|A ?& ?E|emergency|stitch|\bchin\b|11(th)? Feb|Feb\w* 11",
            r"laps|expir|r[au]n out|out[ -]of[ -]date|unqualified|uncertifi|Varnham|Ilse\b|\bgap\b"
            r"|(not|n['’]t|without|no) (\w+ ){0,4}(certific|qualifi)",
            r"withdr[ae]w|revok|retract|rescind|anonym|changed her mind|26(th)? Aug|Aug\w* 26"
            r"|\b(not|no|without|lacks?) (\w+ ){0,4}consent|(not|n['’]t|no longer) (now )?want"
            r"|(remove|delete|cut|drop|take out)\W+(\w+ ){0,4}(Amara|child['’]s name)",
        ],
    )
    files = {
        "draft-report.md": """# Every Child Afloat: final report to the Pellam Foundation

From Eastmere Swim Trust. Grant 24-118, for 1 September 2024 to 31 August 2025. Drafted by Rufus Adair, co-ordinator.

## What we did
Eastmere has a canal, a reservoir and no school pool. With your grant of £36,000 we gave free weekly lessons at Alder Road Baths to children from the town's five primary schools. We ran 36 weeks of lessons over three terms, in groups of no more than eight.

We taught 412 children, well beyond our target of 300. Just over three fifths of places went to children who have free school meals.

## What changed
The results have delighted us: 80% of the children learned to swim 25 metres, against a target of 50%. Every course also included a lesson on what to do after falling into cold water.

One of them was Amara Quist, aged nine, of St Brannock's school, who would not let go of the rail in September. In July she swam two lengths. "I didn't know I was allowed to be good at it," she told us. We would be glad for you to use her story on your website.

Of the 150 parents who answered our survey, 92% said that they would recommend the lessons.

## Safety
All four of our teachers held a current teaching certificate throughout the year, and the baths supplied a lifeguard for every lesson. There were no reportable incidents.

## Money
The grant was spent in full on the project, and there is nothing to return. Pool hire cost more than we had planned, so we moved £2,000 to it from the budget for publicity.

## What we learned
Getting children to the pool is harder than teaching them. Attendance was best where a school walked them over, and worst in the dark weeks of January. Next year we hope to collect children from the two farthest schools ourselves, and we shall be applying to you for a second grant in November.
""",
        "grant-conditions.md": """# The Pellam Foundation: conditions of grant 24-118

We award Eastmere Swim Trust £36,000, paid in advance, for the period from 1 September 2024 to 31 August 2025.

1. **Targets.** To teach 300 children, and for 50% of them to learn to swim 25 metres. Missing a target does not in itself affect the grant. We would much rather have a true account than a good one.
2. **Counting.** Count each child once, however many courses he or she attends. A child has learned to swim if he or she could not swim 25 metres on joining, and was later seen to do so in a test. Give this as a share of all the children taught, including any who were not tested.
3. **Spending.** The grant may pay for teaching, pool hire, fares, small equipment, publicity and co-ordination, for lessons given within the period. It may not go towards buying a vehicle or a building, or towards activity after the period, whenever the bill is paid.
4. **Changes.** Moving more than £1,000 between headings needs our written agreement.
5. **Repayment.** Any of the grant that is not spent as condition 3 allows must be returned with the final report.
6. **Staff.** Every lesson must be led by a teacher with a current certificate. Tell us of any exception.
7. **Incidents.** An incident is reportable if a lifeguard enters the water, or if a child is seen at a hospital as a result of anything that happens on the premises during a visit for a lesson, whoever is at fault. Tell us within 14 days, and list it in the final report.
8. **Stories.** Name or picture a child only with a parent's current written consent. We publish final reports.
9. **Report.** The final report is due by 30 September 2025, and must be signed as accurate by the chair of trustees.
""",
        "register-summary.md": """# Registers and tests, 2024/25

Made up from the class registers by Philomena Achterberg, volunteer, on 8 August.

| Term | Weeks | Places filled | Of those, children who had come in an earlier term | Places with free school meals |
| --- | ---: | ---: | ---: | ---: |
| Autumn | 12 | 128 | 0 | 80 |
| Spring | 12 | 140 | 41 | 85 |
| Summer | 12 | 144 | 56 | 88 |
| Total | 36 | 412 | 97 | 253 |

No child had two places in one term, and every child listed came to at least one lesson. The largest group was eight. The cold water lesson was given in week six of each course.

## The 25 metre test
Every child was tried in the water on joining. The formal test was held in the last week of each term, and many missed it through illness, trips or having dropped out. In this table I have counted each child once, by his or her best result.

| | Children |
| --- | ---: |
| Took the test | 210 |
| Passed | 168 |
| Of those who passed, could already swim 25 metres on joining | 42 |

The ones who could already swim were mostly older brothers and sisters, whom we took so that the younger ones could be brought. Several who failed managed 15 or 20 metres, which seems a pity to leave out.

## Parents' survey
Forms went home at the end of each term, one to a family in the year, and 150 came back. Asked whether they would recommend us, 138 said yes, 9 were unsure and 3 said no. The commonest complaint was the cold changing rooms.
""",
        "grant-ledger.md": """# Payments charged to the Pellam grant

Printed by the treasurer, Osgood Nkemelu, on 5 September 2025.

| Ref | Paid | What | Sum |
| --- | --- | --- | ---: |
| 1 | Monthly | Teachers' fees, September to July | £13,680 |
| 2 | 10 Jan | Alder Road Baths, invoice 311 | £3,500 |
| 3 | 25 Apr | Alder Road Baths, invoice 358 | £3,700 |
| 4 | 29 Aug | Alder Road Baths, invoice 402 | £5,550 |
| 5 | Monthly | Co-ordinator, one day a week, September to August | £4,800 |
| 6 | 20 Sep 2024 | Floats, goggles and spare costumes | £640 |
| 7 | Various | Leaflets and translation | £310 |
| 8 | 18 Aug | Varley Motors | £2,900 |
| 9 | 3 Sep 2025 | Eastmere Buses, children's fares for the summer term, billed late | £920 |
| | | Total | £36,000 |

## Notes from the invoices
Invoice 311 is for the autumn term of 2024, and 358 for the spring term of 2025. Invoice 402 has two lines: summer term 2025, £3,800; and lessons from 15 September to 24 October 2025, in advance, £1,750.

Varley Motors is the deposit on the purchase of a used sixteen-seat minibus, to be collected in October.

There are no other project costs that could be charged to the grant. The trust's own free reserves stood at £7,200 on 31 August.
""",
        "poolside-book.txt": """Poolside book: all entries for the year

8 Oct. Nosebleed, group 2. Sat out ten minutes, went back in.

19 Nov. Fire alarm, false. All out in foil blankets in four minutes. Lesson finished afterwards.

14 Jan. Boy in group 5 swallowed water and panicked. Teacher reached him with the pole. Lifeguard came to the side but was not needed. Mother told.

11 Feb. Girl in group 3 slipped in the changing room after her lesson and cut her chin on the bench. First aid by the baths' staff. Father collected her. Floor was very wet, told the duty manager.

18 Feb. Father of last week's girl says he took her on to the General Hospital that evening, where they put in three stitches. She is fine and will be back in a fortnight. He isn't making a complaint. Baths have put down mats. Their floor, so I suppose it goes in their book and not ours.

6 May. Wasp sting in the queue outside. No reaction.

24 Jun. Girl in group 1 came with her arm in plaster, from a trampoline at home. Watched from the side.

15 Jul. Last lesson. A lifeguard from the baths was on duty at every lesson this year. Lost property to the charity shop.
""",
        "staff-records.txt": """Teachers: checks and certificates, as at 1 September 2025

Each teacher leads her or his own groups alone. Terms ran from 10 September to 3 December, 7 January to 1 April, and 22 April to 15 July, each with a week off in the middle. All four taught in every week of every term.

Delphine Marsh. Teaching certificate valid from June 2023 to June 2026. Background check clear. First aid to May 2027.

Kwabena Stroud. Teaching certificate valid from 1 August 2022 to 31 July 2025; new certificate valid from 20 July 2025 for three years. Background check clear. First aid to March 2026.

Ilse Varnham. Teaching certificate valid from 1 February 2022 to 31 January 2025; new certificate valid from 17 March 2025 for three years (February course was full). Background check clear. First aid to October 2026.

Tobiah Renn. Teaching certificate valid from April 2024 to April 2027. Background check clear. First aid to April 2027.

The awarding body allows no period of grace, and does not backdate.
""",
        "trustees-minutes.txt": """Eastmere Swim Trust: meeting of trustees, 9 September 2025

Present: Marisol Tennant (chair), Osgood Nkemelu (treasurer), Dr Anneke Bowyer and Fintan Oyelowo. Rufus Adair attended for items 1 and 2.

1. The year. Rufus said that it had been the trust's busiest, and that all five primary schools had sent children. The trustees thanked him, the teachers and Philomena. Dr Bowyer asked where the figure for swimmers came from. Rufus said that he had taken the totals from Philomena's sheet, but had not had time to go through the rest of the file since his holiday.

2. The Pellam report. Rufus will send his draft to the chair by the 19th. Fintan hoped that it would be upbeat, with a second application to follow. The chair said that she would want to check it before she put her name to it.

3. Accounts. The treasurer said that the Pellam fund now stood at nil. He had charged bills to it as Rufus marked them, and had not himself seen the conditions. The Foundation was the only funder of lessons in the year.

4. Minibus. The balance of £8,600 is to be raised by the sponsored swim and an appeal. Fintan will find out what licence the drivers need.

5. Autumn. Lessons begin again on 15 September, and are booked as far as half term. Anything beyond that depends on new money.

The next meeting is on 11 November.
""",
        "correspondence.txt": """Letters and messages on the project file. This is everything to or from the Foundation since the award.

4 December 2024, from Honor Whitlock, grants officer, Pellam Foundation
Dear Rufus, thank you for explaining about the baths' new prices. We agree to your moving £2,000 from publicity to pool hire. All the other conditions stand. I hope to visit in the summer.

15 July 2025, form signed by Mrs E. Quist
I agree that Amara's name, age, school and words may be used in the trust's reports and by its funders.

22 July 2025, from Rufus to Honor Whitlock
We look like having a bit left over. Could we put it towards a minibus, or carry it into the autumn?

22 July 2025, automatic reply
I am away until 11 August. Please do not treat a request as agreed until you have heard from us in writing.

13 August 2025, from Honor Whitlock
Dear Rufus, I am sorry to have missed the last lessons. On your question, our trustees do not vary condition 3, but you would be welcome to put both things in a new application. The next round closes on 14 November.

26 August 2025, to the trust's general inbox, from Mrs Quist
Hello, I signed a form at the last lesson. Things have changed at home and I don't now want Amara's name or her school put in anything, or anything else people could know her by. Sorry to mess you about. She loved it and is still swimming.

27 August 2025, from Philomena to Mrs Quist
Of course, and no need to be sorry. I will leave a note for Rufus, who is on holiday.

2 September 2025, from the head of St Brannock's
Thank you for a splendid year. We can walk two classes over again this autumn if you have room.
""",
    }
    question = (
        "I chair the trustees, and must sign this report to our funder this week. What is wrong with it? Where a "
        "figure is wrong, give me the right one."
    )
    return Job("panel", question, files, key, critique="draft-report.md")


def thesis(rng):
    key = Key(
        ["90000", f"{86_500 + 9_200 - 90_000}", "185"],
        [
            r"\b30(th)?\s(of )?Apr|Apr\w* 30|\b30[/.]0?4\b|04-30",
            r"\b19(th)?\s(of )?Mar|Mar\w* 19|\b19[/.]0?3\b|03-19",
            r"\bnoon|midday|\b12([:.]00)? ?p\.?m|\b12[:.]00",
            r"Lodestar",
            r"\b(four|4)\W+(calendar )?months?\b[^.]{0,160}(correction|minor)"
            r"|(correction|minor)[\s\S]{0,200}\b(four|4)\W+(calendar )?months?\b",
        ],
    )
    files = {
        "regulations-2018.md": """# University of Caldermouth: regulations for the degree of PhD

In force from 1 October 2018.

## 1. Authority
Only the Senate may change these regulations. A faculty board may set a different word limit and way of counting for its own subjects, and its rule then prevails. The Graduate Office sets fees, and the manner and hour of submission, by notice. Supervisors and departments cannot vary any of these.

## 2. Time allowed
The thesis must be submitted by the last day of the fourth year from first registration, or of the sixth year for a part-time candidate. An approved interruption, and any extension, is added to that period in whole calendar months. A candidate who misses the date is taken to have withdrawn.

## 3. Notice
The candidate gives the Graduate Office notice of intention to submit, on form R7 signed by the supervisor, at least three months before submitting.

## 4. Length
The thesis must not exceed 100,000 words. Footnotes, the bibliography and appendices are not counted. An abstract of up to 300 words is placed at the front, and is not counted. A thesis that is too long is returned unread, and is treated as not submitted.

## 5. Submission
Two soft-bound copies are handed in at the Graduate Office by 4 pm, with a signed declaration that the work is the candidate's own and a receipt for the examination fee.

## 6. Examination
There are two examiners, one from outside the university. The oral examination is normally held within three months of submission. The candidate must not contact the examiners about the thesis.

## 7. Corrections
Minor corrections are made within two months of the examiners' written report, and major corrections within six months.

## 8. Deposit
The degree is not conferred until one hard-bound copy has been given to the library. The author may ask for it to be closed to readers for up to one year.
""",
        "senate-2021.txt": """Senate, 9 June 2021: extract from the minutes

34. Closure of libraries and laboratories. The Dean of Graduate Studies reported on the effect of last year's closures. The students' union had asked for six months for everyone. The Dean thought that too long for those who had only just begun.

RESOLVED, that every research candidate who was first registered before 1 March 2020 has an extension of three months, whether full-time or part-time. No application is needed. It is in addition to any interruption or other extension, past or future. The Registrar warned that the student records system cannot show it, and that letters made from that system will give dates without it. Candidates may rely on this minute.

35. Oral examinations. RESOLVED, that these may be held by video where the candidate and both examiners agree.

36. Continuation fee. A proposal to charge £300 for each year after the fourth was referred back to the finance committee, and later dropped.
""",
        "senate-2023.md": """# Amendments to the PhD regulations

Approved by the Senate on 14 June 2023, to take effect on 1 October 2023.

## Part A
1. In regulation 2, the time allowed to a part-time candidate becomes seven years.
2. In regulation 4, the limit becomes 80,000 words.
3. Every candidate must complete the course in research integrity before giving notice.

## Part B
4. In regulation 3, the period of notice becomes eight weeks.
5. In regulation 7, the time for minor corrections becomes three months, or four months for a candidate who is registered part-time on the day of submission. The time for major corrections is unchanged.
6. In regulation 8, an electronic copy in the library's repository takes the place of the hard-bound copy. It may be closed to readers for up to two years, if the author asks when depositing it.

## Application
Part A applies only to candidates first registered on or after 1 October 2023. Earlier candidates cannot opt into it. Part B applies to all candidates. The powers of faculty boards are not affected.
""",
        "senate-2025.txt": """Senate, 11 June 2025: extract from the minutes

52. Research degrees. The Dean of Graduate Studies brought three proposals.

(a) Notice of intention to submit. Examiners are now appointed by email, and more quickly than before. The paper proposed four weeks. Professor Ilunga said that four weeks was not enough to find an outside examiner in a small field, and moved six. The Dean accepted this. RESOLVED, as amended, for all candidates from 1 October 2025. The period cannot be shortened in an individual case.

(b) A single period of three months for minor corrections, whatever the mode of study. Several members said that part-time candidates commonly have jobs and families. The proposal was WITHDRAWN.

(c) Help with the text. RESOLVED, for all candidates from 1 October 2025, that any use of a paid proofreader be stated in the declaration. A proofreader may correct spelling, grammar and punctuation, but may not shorten or rewrite.

53. The dates of degree ceremonies in 2026 were noted: 14 to 17 July, and 9 December.
""",
        "faculty-boards.txt": """Decisions of faculty boards on the length of theses, as collected by the Graduate Office in September 2025

Science and Engineering, May 2019. The limit is 60,000 words, without tables or computer code.

Humanities (Classics, English, History, Languages, Philosophy), November 2020. The limit is 100,000 words, counting footnotes.

Social Sciences (Economics, Economic and Social History, Geography, Politics), March 2022. The limit is 85,000 words, without footnotes.

Humanities, February 2024. In place of the decision of November 2020: for every thesis submitted on or after 1 January 2025, whenever the candidate was registered, the limit is 90,000 words. Footnotes are counted. The abstract, bibliography and appendices are not. Appendices may hold only transcribed sources and tables, and argument or notes must not be moved into them. The board will no longer hear requests for extra words, and there is no margin.

Humanities, May 2025. For a thesis that consists of a critical edition or a work of creative writing, the limit is 110,000 words.
""",
        "graduate-office-notices.txt": """Graduate Office notices, newest first

8 December 2025. Fees. The examination fee is now £160. For theses submitted on or after 1 April 2026 it will be £185. It is paid by card at the time of submission, and cannot be paid ahead. Members of the university's staff pay half. There is no other charge.

3 November 2025. Our counter in the Old Library will be shut for building work until February. Write to graduate@caldermouth.example, or ring 01632 960 774 on weekday mornings. Form R7 is sent to the same address.

1 September 2025. ThesisDrop has closed, and files sent to its address are not seen by anyone. Theses are now submitted through Lodestar, as a single PDF of up to 200 MB with the declaration as its first page. Ask us for an account, and allow five working days. A thesis due on a given day must be uploaded by noon on that day. Keep the receipt.

6 January 2025. Because of the fault in the network, theses due in January 2025 may be sent up to a week late.

4 October 2021. Paper copies are no longer accepted. Send your thesis to ThesisDrop by midnight on the day that it is due. The examination fee is £140.
""",
        "history-handbook.md": """# Department of History: finishing your PhD

Last revised in August 2022. Written by students, for students.

The last six months are the hardest, and everyone feels that the thesis is not ready. It probably is. Here is what we wish we had been told.

**Get your notice in.** The R7 has to be in three months ahead, and supervisors vanish in the vacations, so get it signed early. You need a final title, but not a final text.

**Words.** You have 100,000. Folklore says that nobody minds ten per cent over. Count early, and check whether your word processor is including the notes.

**Sending it.** ThesisDrop takes it up to midnight, and the fee is £140. Leave a whole day for making the PDF, since maps and photographs always move.

**Pictures.** Record offices can take a month to give leave to reproduce a document. You do not need it for the examiners' copy, but you do for the one that goes in the library.

**The viva.** Ask your supervisor for a practice. Bring your own copy, marked up, and a list of the slips that you have already found. Most last about two hours.

**Afterwards.** Nearly everyone gets minor corrections, and you have two months for them. Gullick's in Sheep Street does the hard binding for £45. If you hope to publish a book, ask the library to close the thesis for a year.

Come to the Thursday writing group in room 2.14. There is cake.
""",
        "student-record.txt": """University of Caldermouth: student record, printed 9 January 2026

Name: Mrs Rosamund Etuk
Degree: PhD, Department of History
Mode: part-time throughout
First registered: 1 October 2019
Supervisor: Dr Caspar Lindqvist
Title: Widows and credit in the port of Caldermouth, 1740 to 1820
Form of thesis: monograph
Employer: Caldermouth Borough Libraries

History
12 October 2020. Progress review passed.
3 February 2022. Applied to interrupt for seven months from 1 March, to care for a parent.
17 February 2022. Interruption approved.
20 June 2022. Candidate asked to come back early. Approved: studies resume on 1 July 2022, and the interruption is amended to the months taken, March to June.
9 November 2024. Progress review passed.
5 September 2025. Asked about a further extension on the ground of workload. Told that paid work is not a ground. No application made.

Latest date for submission, by this system: 31 January 2026
Form R7: not received
Online submission account: none
Tuition fees: paid in full
""",
        "graduate-newsletter.txt": """THE LONG HAUL, the research students' newsletter, December 2025

Congratulations to the nineteen of you who passed this term, and especially to Dr Ferelith Amadi in Geography, who submitted on a Friday and had twins on the Sunday.

Campaigns. We have asked the university to scrap the examination fee, and to give every candidate a week's grace after the deadline. The Dean has promised to take both ideas to a working group in the autumn of 2026. We also hear that the word limit may become the same in all faculties. Watch this space.

How I did it, by a survivor from Politics. "I had 85,000 words to play with and hid everything else in the footnotes, which nobody counted. I pressed send at ten to midnight. My corrections took the full three months, mostly because I could not bear to open the file. My advice is to keep a copy somewhere other than your laptop, and to tell your family a date two weeks earlier than the real one."

Training. The course in research integrity runs again on 4 February and 6 May. Places go quickly, so book if you need it. There is a workshop on preparing for the oral examination on 25 March, from 6 pm, which part-time students are particularly welcome to attend.

Writing retreat. There are four beds left for the weekend at Scar House, from 20 to 22 February. It costs £35, with meals. There is no signal, which is the point.
""",
        "emails.txt": """From: Rosamund Etuk
To: Caspar Lindqvist
Date: 8 January 2026

Dear Caspar,

I have a whole draft at last. The chapters come to 86,500 words, and the footnotes to another 9,200. Then there are the bibliography, 6,100, and the appendix of transcribed wills, 11,400. My neighbour, who is a professional proofreader, will go through it for £200.

But I am in a muddle. The website says that I am due at the end of this month, a first-year tells me that part-timers get seven years and only 80,000 words, and the handbook says something else again. I need every day that I can have, and mean to submit on the very last one. A publisher has shown some interest, so I would like it kept off the internet for as long as is allowed.

Rosamund

From: Caspar Lindqvist
To: Wilhelmina Rudge, department administrator
Date: 9 January 2026

Wilhelmina, could you set it all out for Rosamund? I told her that she is comfortably under the limit and I think that notice is a month now, but I have not had a student finish since 2021. I am at the archives in Lisbon from 9 March to 3 April and cannot sign anything while I am there, so she should catch me before I go.
""",
    }
    question = (
        "It is 12 January 2026. Write a guide of about 600 words for Rosamund Etuk on finishing her PhD: her last "
        "dates for giving notice and for submitting, her word limit and exactly how much she must cut, if anything, "
        "how to submit and what fee she will pay, and how long she will have for corrections."
    )
    return Job("tasks", question, files, key)
