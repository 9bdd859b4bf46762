# A narrow objective, with the user's own criteria: convener tasks --file examples/dinner.yaml
objective: Plan a vegetarian dinner for six
done_when:
  - The menu names a starter, a main course and a dessert
  - There is a shopping list with quantities
max_tasks: 6
