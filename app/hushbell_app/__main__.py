from hushbell_app.cli import main

main()
