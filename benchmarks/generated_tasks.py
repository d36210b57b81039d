"""What policies that do not understand a generated task score on it, and how often exact scoring is right."""

import sys
import time
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

import lhc_core as lhc
from lhc_core.tasks.exact import mistake
from lhc_core.tasks.templates import DIFFICULTIES
from tests.support.policies import POLICIES, STYLES, styled

N = 96 * 12  # each case of each template, equally often

print(f"Accuracy of blind policies on {N:,} tasks")
for difficulty in DIFFICULTIES:
    start = time.process_time()
    tasks = lhc.generate_tasks(N, difficulty=difficulty)
    seconds = time.process_time() - start
    scores = {"chance": sum(1 / (1 + len(task.wrong_answers)) for task in tasks) / N}
    for name, policy in POLICIES.items():
        scores[name] = sum(not mistake(task, policy(task)) for task in tasks) / N
    size = sum(len(message["content"]) for task in tasks for message in task.messages()) / N / 4
    print(f"{difficulty}: {', '.join(f'{name} {score:.1%}' for name, score in scores.items())}")
    print(f"  {size:.0f} tokens a task; generated in {seconds:.1f} CPU-s")

print("Answers graded as they were written to be")
for style in STYLES:
    graded = Counter(
        (mistake(task, text) is None) == right for task in lhc.generate_tasks(96) for text, right in styled(task, style)
    )
    print(f"{style}: {graded[True] / graded.total():.1%} of {graded.total():,}")
