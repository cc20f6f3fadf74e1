# The studies of docs/studies.md. Each target is one `rlox-run study=NAME`.
SCALE := laptop
CLUSTER := local
STUDIES := ablation batch-size baselines q1 q2 q3 q4 q5 q6 q7 q8 q9 q10 auto-all
# Only what is given to make counts: many shells export an ENV of their own.
given = $(if $(filter command line,$(origin $1)),$($1))
STUDY_ARGUMENTS = study.scale=$(SCALE) cluster=$(CLUSTER) \
	$(if $(call given,ALGO),'algo=$(ALGO)') \
	$(if $(call given,ENV),'study.envs=[$(ENV)]') \
	$(if $(call given,SEEDS),'study.seeds=$(SEEDS)') \
	$(OVERRIDES)

.PHONY: tables tune $(STUDIES)

tables: .venv/.run ## all thirteen studies; each takes SCALE=smoke|laptop|paper CLUSTER ALGO ENV SEEDS OVERRIDES
	$(BIN)/rlox-run study=all $(strip $(STUDY_ARGUMENTS))

tune: .venv/.run ## search for the settings of every study's rivals, or of those of STUDY=NAME
	$(BIN)/rlox-run study=$(or $(STUDY),all) search=paper $(strip $(STUDY_ARGUMENTS))

ablation: ## which of AVG's three stabilisers matter?
batch-size: ## do batch methods fail as their buffer shrinks to 1?
baselines: ## which streaming agent learns best?
q1: ## is AVG's lead over IAC due to the estimator, or to normalisation?
q2: ## is the reparameterised gradient steadier after a shift?
q3: ## what happens to the observation statistics?
q4: ## how does their lag grow with experience?
q5: ## is an exponential mean faster, and at what cost?
q6: ## can the weighting change on detection?
q7: ## should the statistics go in a regime memory?
q8: ## does a reset at a known change help?
q9: ## which state slows adaptation?
q10: ## can a strictly streaming agent handle A, B, A?
auto-all: ## the six studies that evaluate adapt=auto; they are not among the thirteen

$(STUDIES): .venv/.run
	$(BIN)/rlox-run study=$@ $(strip $(STUDY_ARGUMENTS))
