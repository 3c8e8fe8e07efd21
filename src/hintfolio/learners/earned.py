from hintfolio.learners.mix import EarnedTrust as EarnedTrust
