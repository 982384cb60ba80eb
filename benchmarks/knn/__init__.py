"""`course_lib.topk.knn` beside the other ways to do its job."""
