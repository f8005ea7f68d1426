"""What the columns of banks and of files of replies are called and hold. `files.resolver` applies these rules."""
