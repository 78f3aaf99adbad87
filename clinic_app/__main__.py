from clinic_app.config.cli import main

main()
