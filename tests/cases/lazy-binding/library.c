// The build gives the second function a name of 4,000 characters.
void short_name(void)
{
}

void long_name(void)
{
}
