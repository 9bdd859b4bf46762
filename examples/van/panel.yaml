# A decision from documents. The bakery and the three firms are invented.
#   convener panel --file examples/van/panel.yaml --docs examples/van/offers
topic: Which van should our bakery lease for the next three years?
options: [Northgate, Voltline, Harker]
background:
  - The van drives 30,000 km a year, and up to 140 km on a winter day, with no time to charge on the round.
  - A full load of bread and crates weighs 650 kg.
  - We deliver six days a week, and cannot be without a van for more than one day.
  - We can pay 24,000 euros over the three years for the lease and its extras. Fuel and power are paid from another budget.
guests:
  - name: Bookkeeper
    description: Adds up every charge, and distrusts a headline price.
  - name: Driver
    description: Knows the round, the loads and the winters.
  - name: Lawyer
    description: Reads the terms for what happens when things go wrong.
