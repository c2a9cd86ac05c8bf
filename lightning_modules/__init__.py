"""The coupled networks, their joint loss and scores, training and export."""
