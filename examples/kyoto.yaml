# An objective in Japanese: plan a rainy day in Kyoto for a family.
#   convener tasks --file examples/kyoto.yaml --model local:HuggingFaceTB/SmolLM3-3B
objective: 雨の日の京都で、子ども連れの家族が楽しめる一日の計画を立てる
done_when:
  - 屋内の行き先が三つ挙げられている
  - 朝から夕方までの時間割がある
max_tasks: 4
