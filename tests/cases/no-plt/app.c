void a_entry(void);

int main(void)
{
	a_entry();
	return 0;
}
