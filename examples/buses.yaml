# A short panel: convener panel --file examples/buses.yaml
topic: Should our city make its buses free?
max_turns: 4
guests:
  - name: Economist
    description: Against it. Fares pay for a third of the service, and riders care more about frequency than price.
  - name: Bus driver
    description: For it. Collecting fares slows every stop and starts most of the quarrels on board.
  - name: Mayor
    description: Wants a third way. The city cannot afford it for all, but could for people on low incomes.
