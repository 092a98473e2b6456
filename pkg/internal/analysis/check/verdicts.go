package check

import "troupe/pkg/internal/puppet/restype"

// Verdicts holds what one node's agent has said under one version of the code. An agent's own
// memory leaves out the resources that are the node's alone, and a diff asks about each twice.
// The catalogs must outlast it.
type Verdicts map[restype.Resource]*restype.Verdict

// Over returns an agent that examines no resource again. Nil Verdicts remember nothing.
func (v Verdicts) Over(agent restype.Agent) restype.Agent {
	if v == nil {
		return agent
	}
	return rememberingAgent{agent, v}
}

type rememberingAgent struct {
	restype.Agent
	known Verdicts
}

func (a rememberingAgent) Judge(typeName string) restype.Judge {
	if judge := a.Agent.Judge(typeName); judge != nil {
		return rememberingJudge{judge, a.known}
	}
	return nil
}

type rememberingJudge struct {
	restype.Judge
	known Verdicts
}

func (j rememberingJudge) Examine(r restype.Resource) *restype.Verdict {
	verdict := j.known[r]
	if verdict == nil {
		verdict = j.Judge.Examine(r)
		j.known[r] = verdict
	}
	return verdict
}
