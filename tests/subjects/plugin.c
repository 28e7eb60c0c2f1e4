// A library that the subject loads on request.
long plugin_counts[4];

long plugin_count(int which) {
  return ++plugin_counts[which];
}
