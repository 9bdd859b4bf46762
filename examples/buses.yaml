# A short panel: convener panel --file examples/buses.yaml
topic: Should our city make its buses free?
max_turns: 3
background:
  - The city can spend 1 million euros more a year on its buses, and its council has promised to help people on low incomes.
  - Free buses for all would cost 9 million euros a year. For people on low incomes alone, they would cost 0.8 million.
guests:
  - name: Economist
    description: Opposes free buses, because fares pay for a third of the service and riders would rather have more buses.
  - name: Bus driver
    description: Wants free buses, because collecting fares slows every stop and starts most of the quarrels on board.
  - name: Mayor
    description: Wants free buses only for people on low incomes, because the city cannot afford more.
