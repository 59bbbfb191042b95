info: {title: Corrections}
