// Starting points. Each is a run's input, as `--file` would take it.

export const EXAMPLES = [
  {
    about: "A vote, where each guest knows something that the others do not",
    kind: "panel",
    input: {
      topic: "Where should we hold the spring conference?",
      options: ["Harbour Hall", "The Old Mill", "City Library"],
      background: [
        "We expect 180 people, and have 9,000 euros for the room.",
        "Harbour Hall was last year's favourite.",
      ],
      guests: [
        { name: "Treasurer", notes: ["Harbour Hall has raised its price to 14,000 euros."] },
        { name: "Volunteer", notes: ["The Old Mill has no lift, and two of our speakers use wheelchairs."] },
        { name: "Programme chair", notes: ["The City Library has opened a new hall with 220 seats, at 6,000 euros."] },
      ],
      max_turns: 6,
    },
  },
  {
    about: "A debate in which you take a seat",
    kind: "panel",
    input: {
      topic: "Should our city make its buses free?",
      guests: [
        { name: "Economist", description: "Opposes free buses, because fares pay for a third of the service." },
        { name: "Bus driver", description: "Wants free buses, because collecting fares slows every stop." },
        { name: "Resident", human: true },
      ],
      max_turns: 6,
    },
  },
  {
    about: "Tasks that go on until your criteria are met",
    kind: "tasks",
    input: {
      objective: "Plan a vegetarian dinner for six",
      done_when: ["The menu names a starter, a main course and a dessert", "There is a shopping list with quantities"],
      max_tasks: 6,
    },
  },
];
