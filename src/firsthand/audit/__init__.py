"""What agents did, from the transcripts that their hosts keep. Nothing is run, and nothing is written."""
