from hintfolio.learners.net.learner import Net

Auto = Net
