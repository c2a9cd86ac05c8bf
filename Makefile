PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
READY := .venv/ready
TRAIN := $(BIN)/python train.py

# A sweep's folder, further overrides for train.py, and the models of the paper's tables.
DIR ?= runs/paper
ARGS ?=
MODELS ?= pretrained/2drna-ld typed-bprna

ifneq ($(wildcard ../shared/data),)
export STEMFOLD_DATA ?= $(abspath ../shared/data)
endif

# uv unpacks torch in a third of pip's time, and leaves its bytecode to the first import.
unexport PYTHONDONTWRITEBYTECODE

STEPS := select finetune transfer evaluate report
MAO := table1 table2 table3 table4 table5 table6 table7 table8 table-s7 table-s8 table-s9 \
       figure1 figure2 figure3 claim
CENTROID := table1 table2 figure5 figure6 figure7

.PHONY: help install demo test lint train search $(STEPS) reproduce reproduce-cpu cost toy-sweep \
        grid-smoke dashboard tables $(MAO) centroidfold $(CENTROID:%=centroid-%) model model-card gpu \
        model-bprna model-bprna-sweep model-bprna-card covariation benchmark benchmark-training \
        reactivities benchmark-evidence sync ensembles

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z].*## / {printf "%-19s %s\n", $$1, $$2} /^## / {print substr($$0, 4)}' Makefile

install: $(READY) ## Create .venv with everything in it

$(READY): pyproject.toml constraints.txt .python-version
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip install --quiet --python .venv --constraint constraints.txt \
	    --editable '.[train,vienna,dev]'
	touch $@

demo: $(READY) ## Fold the example sequences and alignment
	$(BIN)/stemfold fold examples/rnas.fasta
	$(BIN)/stemfold consensus examples/family.sto

test: $(READY) ## Run the tests; those that need real data or a GPU skip without
	$(BIN)/pytest -q -n 2 --dist loadfile

lint: $(READY) ## Run ruff, mypy and import-linter
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

train: $(READY) ## Train one network; ARGS are overrides
	$(TRAIN) $(ARGS)

toy-sweep: $(READY) ## Six toy trials and the whole chain
	$(TRAIN) -m experiment=toy sweep=toy $(ARGS)

grid-smoke: $(READY) ## Run all 320 configurations and the chain once, on a few RNAs
	$(BIN)/python -m benchmarks.overhead runs/grid-smoke experiment=smoke $(ARGS)

cost: $(READY) ## Say what `make reproduce` would cost
	$(TRAIN) -m output_dir=$(DIR) dry_run=true $(ARGS)

reproduce: $(READY) ## The whole 2dRNA-LD paper in DIR: 320 trials, the chain, the tables
	$(TRAIN) -m output_dir=$(DIR) $(ARGS)
	$(BIN)/python -m benchmarks.mao all $(DIR) typed-bprna

reproduce-cpu: $(READY) ## The same for model 242 alone, in hours on a CPU
	$(TRAIN) -m experiment=cpu sweep=model242 $(ARGS)
	$(BIN)/python -m benchmarks.mao all runs/cpu-model242

search: $(READY) ## Train the grid in DIR, without the chain
	$(TRAIN) -m output_dir=$(DIR) 'steps=[search]' $(ARGS)

## select, finetune, transfer, evaluate, report: one step of the chain in DIR
$(STEPS): $(READY)
	$(TRAIN) -m output_dir=$(DIR) 'steps=[$@]' $(ARGS)

sync: $(READY) ## Upload the offline W&B runs of the sweep or run in DIR
	WANDB_DIR="$(DIR)" find "$(DIR)/" -mindepth 1 -type d -name wandb -prune \
	    -exec $(BIN)/python -m wandb sync $(ARGS) {} +

dashboard: $(READY) ## Save the W&B workspace; ARGS may be --project and --entity
	$(BIN)/python -m sweeps.tracking.dashboard $(ARGS)

ensembles: $(READY) ## The finished sweep in DIR: its bundles' test scores, and LD's gains
	$(BIN)/python -m benchmarks.mao.ensembles "$(DIR)" $(ARGS)

tables: $(READY) ## All tables and figures of the 2dRNA-LD paper, for MODELS
	$(BIN)/python -m benchmarks.mao all $(MODELS)

## table1 to table8, table-s7 to table-s9, figure1 to figure3, claim: one of them
$(MAO): $(READY)
	$(BIN)/python -m benchmarks.mao $@ $(MODELS)

centroidfold: $(READY) ## All tables and figures of the CentroidFold paper
	$(BIN)/python -m benchmarks.hamada $(CENTROID) consensus

## centroid-table1, centroid-table2, centroid-figure5 to centroid-figure7: one of them
$(CENTROID:%=centroid-%): $(READY)
	$(BIN)/python -m benchmarks.hamada $(@:centroid-%=%)

ship = rm -rf stemfold/models/bundles/$1 && cp -r runs/$1/bundle stemfold/models/bundles/$1

model: $(READY) ## Rebuild the shipped loglinear and typed, and the two small models that rest on them
	$(TRAIN) experiment=loglinear output_dir=runs/loglinear $(ARGS)
	$(call ship,loglinear)
	$(TRAIN) experiment=typed output_dir=runs/typed $(ARGS)
	$(call ship,typed)
	$(MAKE) covariation reactivities

UNSEEN := 'model.network.unseen=[RF02624,RF03125]'

model-card: $(READY) ## Its scores, with a twin that never saw bpRNA-new's families
	$(TRAIN) experiment=loglinear $(UNSEEN) output_dir=runs/loglinear-twin
	$(TRAIN) experiment=typed $(UNSEEN) model.network.base=runs/loglinear-twin/bundle \
	    output_dir=runs/typed-twin
	$(BIN)/python -m benchmarks.solved $(ARGS)
	$(BIN)/python -m benchmarks.solved new-families

covariation: $(READY) ## Refit the covariation model to the shipped typed and loglinear
	$(BIN)/python -m lightning_modules.covariation

reactivities: $(READY) ## Refit the curves that turn SHAPE and DMS reactivities into evidence
	$(BIN)/python -m lightning_modules.reactivities

model-bprna: $(READY) ## Rebuild the shipped typed-bprna and its base model, from TR0 alone
	$(TRAIN) experiment=loglinear-bprna output_dir=runs/loglinear-bprna
	$(TRAIN) experiment=typed-bprna model.network.base=runs/loglinear-bprna/bundle \
	    output_dir=runs/typed-bprna $(ARGS)
	$(call ship,typed-bprna)

SEEN_BASE := experiment=loglinear-bprna data.train=TR0-seen output_dir=runs/loglinear-seen
SEEN := experiment=typed-bprna data.train=TR0-seen model.network.base=runs/loglinear-seen/bundle

model-bprna-sweep: $(READY) ## Compare its networks, with VLU's families left out of all training
	$(TRAIN) $(SEEN_BASE)
	$(TRAIN) -m $(SEEN) sweep=typed-bprna output_dir=runs/typed-bprna-sweep \
	    trainer.max_epochs=2 chain.top=2 chain.score_test=false 'steps=[search,select]' $(ARGS)

model-bprna-card: $(READY) ## Its scores, with a twin that never saw VLU's families
	$(TRAIN) $(SEEN_BASE)
	$(TRAIN) $(SEEN) output_dir=runs/typed-bprna-seen
	$(BIN)/python -m benchmarks.card $(ARGS)

gpu: $(READY) ## Nine more minutes of: GPU tests, timing, and Table 7's five models
	$(BIN)/python -m benchmarks.gpu $(ARGS)

benchmark: $(READY) ## Time every feature, beside ViennaRNA where it does the same job
	$(BIN)/python -m benchmarks.speed $(ARGS)

benchmark-evidence: $(READY) ## What reactivities and homologs gain; the ensemble's speed
	$(BIN)/python -m benchmarks.evidence $(ARGS)

benchmark-training: $(READY) ## Time 2dRNA's training against a literal network; it needs 20 GB
	$(BIN)/python -m benchmarks.training
