# A short panel: convener panel --file examples/buses.yaml
topic: Should our city make its buses free?
max_turns: 4
guests:
  - name: Economist
    description: Opposes free buses, because fares pay for a third of the service and riders would rather have more buses.
  - name: Bus driver
    description: Wants free buses, because collecting fares slows every stop and starts most of the quarrels on board.
  - name: Mayor
    description: Wants free buses only for people on low incomes, because the city cannot afford more.
