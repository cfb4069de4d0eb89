"""A scripted chat model that writes its probabilities as JSON."""

import json


def written_answers(prompt, p=0.9):
    """Answers the request that ends a prompt: P(yes) is `p`, and so is that of each first label."""
    questions = json.loads(prompt.rpartition("\n")[2])["questions"]
    answers = {}
    for key, question in questions.items():
        if question["type"] == "noul":
            answers[key] = {"noul": p}
            continue
        criteria = question["criteria"]
        labels = list(criteria) if isinstance(criteria, dict) else [str(n) for n in range(len(criteria))]
        answers[key] = {
            "probabilities": dict.fromkeys(labels, 0) | {labels[0]: p, labels[1]: round(1 - p, 2)}
        }
    return json.dumps({"answers": answers})
