"""Operating system access: files, processes, threads and logging."""
