#!/usr/bin/env python
from clinic_app.config.cli import main

if __name__ == "__main__":
    main()
