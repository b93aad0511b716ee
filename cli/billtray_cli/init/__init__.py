"""billtray init: the questions, and the files that their answers become."""
