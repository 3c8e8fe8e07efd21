from hintfolio.learners.bayes.learner import Panel as Panel
