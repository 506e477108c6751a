from farout.cli import main

raise SystemExit(main())
