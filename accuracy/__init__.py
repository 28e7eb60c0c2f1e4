"""The accuracy corpus: labelled programs, and the runner that scores conclevel on them."""
