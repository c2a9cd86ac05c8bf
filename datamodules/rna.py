"""The LightningDataModule."""

from pytorch_lightning import LightningDataModule
from torch.utils.data import DataLoader

from datamodules.batches import Batch, Batches
from datamodules.buckets import ShuffledBuckets, in_order
from datamodules.splits import DataConfig, check_trainable, training_split, validation_split
from stemfold import StemfoldError


class RNADataModule(LightningDataModule):
    """Serves a named set or a user's files. It shards by rank itself, so a Trainer needs
    ``use_distributed_sampler=False``. Batches are cheap to make, so there are no workers."""

    def __init__(self, config: DataConfig, seed: int) -> None:
        super().__init__()
        check_trainable(config)
        self.batch_size, self.seed = config.batch_size, seed
        self.train, self.val = training_split(config), validation_split(config)

    def sampler(self, rank: int, ranks: int) -> ShuffledBuckets:
        """One rank's training batches."""
        lengths = [len(record) for record in self.train.records]
        return ShuffledBuckets(lengths, self.batch_size, self.seed, rank, ranks)

    def train_dataloader(self) -> DataLoader[Batch]:
        sampler = self.sampler(*self._rank())
        return DataLoader(Batches(self.train.records), sampler=sampler, batch_size=None)

    def val_dataloader(self) -> DataLoader[Batch]:
        return self.validation_batches(*self._rank())

    def validation_batches(self, rank: int = 0, ranks: int = 1) -> DataLoader[Batch]:
        """One rank's share of the validation records, in their order."""
        if len(self.val) < ranks:
            raise StemfoldError(f"{ranks} devices need at least {ranks} validation records")
        sampler = in_order(len(self.val), self.batch_size, rank, ranks)
        return DataLoader(Batches(self.val.records), sampler=sampler, batch_size=None)

    def _rank(self) -> tuple[int, int]:
        return (self.trainer.global_rank, self.trainer.world_size) if self.trainer else (0, 1)
