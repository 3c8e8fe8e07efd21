"""Every guess about what cells mean: headers, names, numbers, dates and the roles of columns."""
