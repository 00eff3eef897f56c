"""OpenAI's chat protocol: reads messages as a question, and words a run as a reply."""
