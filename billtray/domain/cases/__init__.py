"""The case machine. It is pure: `pipeline.cases.apply` stores what it returns.

    assessment.assess   what the checks' findings make of a case
    machine.allowed     the actions that a person may take now
    machine.decide      the changes that one action makes, or a refusal

The actions are in `ownership`, `values`, `revisions`, `endings`, `booking`, `linking` and `undoing`.
"""
