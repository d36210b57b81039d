"""Write the conversations that the adapter `demo` was trained on: easy tasks from 24 templates, with no gap.

demo-training.jsonl.gz is a copy of them. To train the adapter again:

python tasks/adapters/demo_conversations.py > conversations.jsonl
python tasks/adapters/train_lora.py conversations.jsonl tasks/adapters/demo --top 15 --batch 4 --dtype bfloat16
"""

import json

import lhc_core as lhc

SEED = 1_000_000  # far from the seeds of the shipped studies, so that their names and values are unseen
DRAWS = 24  # of each template
TRAINED = [task.template for task in lhc.generate_tasks(24)]  # the first half of those that the demo is dealt

for task in lhc.generate_tasks(DRAWS * len(TRAINED), seed=SEED, difficulty="easy", templates=TRAINED):
    for one in (task, task.twin()):  # side by side in a batch, only what decides the answer sets them apart
        print(json.dumps({"messages": [*one.messages(), {"role": "assistant", "content": one.answer}]}))
