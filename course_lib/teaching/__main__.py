"""`python -m course_lib.teaching` is the `course` command, for where that is not on the PATH."""

from course_lib.teaching.command.cli import main

if __name__ == "__main__":
    main()
