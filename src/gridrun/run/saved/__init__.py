"""What can be done with a finished sweep: predicting, refitting and reporting again."""
