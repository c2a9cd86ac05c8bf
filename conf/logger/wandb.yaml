mode: auto # online where you are logged in and offline otherwise; or online, offline, disabled
project: stemfold
entity: null
