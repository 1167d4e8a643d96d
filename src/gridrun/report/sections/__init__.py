"""What a report says: a module for each part, and a package for each study."""
