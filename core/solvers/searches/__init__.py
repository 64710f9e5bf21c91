"""The line searches, which choose how far a solver goes along its direction."""
