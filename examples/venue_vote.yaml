# Each guest knows something that the others do not: convener panel --file examples/venue_vote.yaml
topic: Where should we hold the spring conference?
options: [Harbour Hall, The Old Mill, City Library]
background:
  - We expect 180 people, and have 9,000 euros for the room.
  - Harbour Hall has the best view, and was last year's favourite.
guests:
  - name: Treasurer
    notes: Harbour Hall has raised its price to 14,000 euros.
  - name: Volunteer
    notes: The Old Mill has no lift, and two of our speakers use wheelchairs.
  - name: Programme chair
    notes: The City Library has opened a new hall with 220 seats, at 6,000 euros.
