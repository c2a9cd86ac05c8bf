PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready
TRAIN := $(BIN)/python train.py

# A sweep's folder, further overrides for train.py, and the models of the paper's tables.
DIR ?= runs/paper
ARGS ?=
MODELS ?= $(DIR)

ifneq ($(wildcard ../shared/data),)
export STEMFOLD_DATA ?= $(abspath ../shared/data)
endif

STEPS := select finetune transfer evaluate report
MAO := table1 table2 table3 table4 table5 table6 table7 table8 table-s7 table-s8 table-s9 \
       figure2 figure3 claim
CENTROID := table1 table2 figure5 figure6 figure7

.PHONY: help install demo test lint train search $(STEPS) reproduce reproduce-cpu cost toy-sweep \
        grid-smoke dashboard tables $(MAO) centroidfold $(CENTROID:%=centroid-%) loglinear gpu \
        benchmark

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z].*## / {printf "%-15s %s\n", $$1, $$2} /^## / {print substr($$0, 4)}' Makefile

install: $(READY) ## Create .venv with everything in it

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[train,vienna,dev]'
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
	$(BIN)/python -m benchmarks.mao all $(DIR)

reproduce-cpu: $(READY) ## The same for model 242 alone, in hours on a CPU
	$(TRAIN) -m experiment=cpu sweep=model242 $(ARGS)
	$(BIN)/python -m benchmarks.mao all runs/cpu-model242

search: $(READY) ## Train the grid in DIR, without the chain
	$(TRAIN) -m output_dir=$(DIR) 'steps=[search]' $(ARGS)

## select, finetune, transfer, evaluate, report: one step of the chain in DIR
$(STEPS): $(READY)
	$(TRAIN) -m output_dir=$(DIR) 'steps=[$@]' $(ARGS)

dashboard: $(READY) ## Save the W&B workspace; ARGS may be --project and --entity
	$(BIN)/python -m sweeps.dashboard $(ARGS)

tables: $(READY) ## All tables and figures of the 2dRNA-LD paper, for MODELS
	$(BIN)/python -m benchmarks.mao all $(MODELS)

## table1 to table8, table-s7 to table-s9, figure2, figure3, claim: one of them
$(MAO): $(READY)
	$(BIN)/python -m benchmarks.mao $@ $(MODELS)

centroidfold: $(READY) ## All tables and figures of the CentroidFold paper
	$(BIN)/python -m benchmarks.hamada $(CENTROID) consensus

## centroid-table1, centroid-table2, centroid-figure5 to centroid-figure7: one of them
$(CENTROID:%=centroid-%): $(READY)
	$(BIN)/python -m benchmarks.hamada $(@:centroid-%=%)

loglinear: $(READY) ## Retrain the shipped loglinear weights and covariation model
	$(TRAIN) experiment=loglinear output_dir=runs/loglinear
	rm -rf stemfold/models/bundles/loglinear
	cp -r runs/loglinear/bundle stemfold/models/bundles/loglinear
	$(BIN)/python -m benchmarks.hamada fit-covariation

gpu: $(READY) ## Nine more minutes of: GPU tests, timing, and Table 7's five models
	$(BIN)/python -m benchmarks.gpu $(ARGS)

benchmark: $(READY) ## Time folding against ViennaRNA, and training against a literal network
	$(BIN)/python -m benchmarks.folding
	$(BIN)/python -m benchmarks.training
