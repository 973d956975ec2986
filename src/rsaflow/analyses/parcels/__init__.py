"""Maps and a table of each model's score in each parcel of an atlas."""
