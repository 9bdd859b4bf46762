# A Korean talk show on whether AI will bring utopia or dystopia. Everyone in it is invented.
#   convener panel --file examples/talk_show.yaml --model local:HuggingFaceTB/SmolLM3-3B
topic: 인공지능은 유토피아를 가져올까, 디스토피아를 가져올까?
setting: 심야 TV 토크쇼
language: Korean
word_limit: 30
max_turns: 6
director:
  name: 사회자
  description: 재치 있고 공정하며, 어려운 말을 쉬운 질문으로 바꿔 묻는다.
guests:
  - name: 스타트업 대표
    role: AI 스타트업 최고경영자
    description: 낙관론자. AI가 의료와 교육을 누구에게나 값싸게 해 줄 것이라고 믿는다.
  - name: 제조업 대표
    role: 자동차 부품 회사 최고경영자
    description: 현실주의자. 공장 자동화로 생산성은 올랐지만 일자리가 줄어드는 것을 직접 보았다.
  - name: 철학 교수
    role: 기술 윤리 연구자
    description: 비관론자. 감시와 권력 집중이 인간의 자유를 위협한다고 경고한다.
  - name: 경제학 교수
    role: 노동 경제학자
    description: 결과는 기술이 아니라 세금과 재교육 같은 제도에 달려 있다고 본다.
