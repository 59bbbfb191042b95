swagger: "1.2"
