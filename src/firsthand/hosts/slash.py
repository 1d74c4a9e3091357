"""The user's verbs that become slash commands, where a host has those."""

VERBS = {
    "status": "Show the declaration, the tasks and the evidence",
    "gates": "Show the gates, or set one: on|warn|off GATE",
    "allow": "Let a gate's next refusal through: GATE",
    "accept": "Adopt today's tests and earlier failures as the baseline",
    "models": "Show or set the subagents' models",
    "promote": "Hand tracked work to a spec-driven flow: SLUG",
}
